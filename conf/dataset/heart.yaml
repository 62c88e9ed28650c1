# Cleveland heart disease: 303 patients. Bundled.
name: heart
path: heart.csv
sha256: d5eae5c2b893f899707501d236c158b89cb577fb4a80dedcfaec5dc899a86b09
target: target
labels: {"0": no disease, "1": disease}
columns:
  age: {help: "Age", unit: years}
  sex: {help: "Sex"}
  cp: {help: "Type of chest pain"}
  trestbps: {help: "Resting blood pressure", unit: mmHg}
  chol: {help: "Serum cholesterol", unit: mg/dl}
  fbs: {help: "Fasting blood sugar above 120 mg/dl"}
  restecg: {help: "Resting electrocardiogram"}
  thalach: {help: "Highest heart rate reached in exercise", unit: bpm}
  exang: {help: "Angina brought on by exercise"}
  oldpeak: {help: "ST depression in exercise, against rest", unit: mm}
  slope: {help: "Slope of the ST segment at peak exercise"}
  ca: {help: "Major vessels coloured by fluoroscopy, 0 to 3"}
  thal: {help: "Thallium stress test"}
