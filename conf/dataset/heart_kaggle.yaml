# Kaggle's recoding of the Cleveland data, all in numbers. Its label 1 means NO disease.
name: heart_kaggle
path: heart_kaggle.csv
url: https://raw.githubusercontent.com/sharmaroshan/Heart-UCI-Dataset/e3e46c8ff6ea0f820a85dcf0e610f942aa6e5604/heart.csv
sha256: 7c3014365675306819510a49ff289efbec1d1a6a666a2dc7652f1547b383d859
target: target
labels: {"0": disease, "1": no disease}
positive: "0"
columns:
  age: {help: "Age", unit: years}
  sex: {help: "Sex: 0 female, 1 male"}
  cp: {help: "Type of chest pain: 0 asymptomatic, 1 atypical angina, 2 non-anginal, 3 typical angina"}
  trestbps: {help: "Resting blood pressure", unit: mmHg}
  chol: {help: "Serum cholesterol", unit: mg/dl}
  fbs: {help: "Fasting blood sugar above 120 mg/dl: 0 no, 1 yes"}
  restecg: {help: "Resting electrocardiogram: 0 hypertrophy, 1 normal, 2 ST-T abnormality"}
  thalach: {help: "Highest heart rate reached in exercise", unit: bpm}
  exang: {help: "Angina brought on by exercise: 0 no, 1 yes"}
  oldpeak: {help: "ST depression in exercise, against rest", unit: mm}
  slope: {help: "Slope of the ST segment at peak exercise: 0 down, 1 flat, 2 up"}
  ca: {help: "Major vessels coloured by fluoroscopy, 0 to 3; 4 unknown"}
  thal: {help: "Thallium stress test: 1 fixed defect, 2 normal, 3 reversible defect, 0 unknown"}
