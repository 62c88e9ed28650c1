# Pima diabetes: 759 women, each column already scaled to [-1, 1]. Its label 1 means NOT diabetic.
name: diabetes
path: data-03-diabetes.csv
url: https://raw.githubusercontent.com/hunkim/DeepLearningZeroToAll/60c707e02af7bd950401faeadcc6c0e1b39b2978/data-03-diabetes.csv
sha256: 89e33de71cd5afdcd4fe8a722b60c4d69eb8f9b96446cea9347d735ff2df395e
names: [pregnancies, glucose, blood_pressure, skin_thickness, insulin, bmi, pedigree, age, outcome]
target: outcome
labels: {"0": diabetic, "1": not diabetic}
positive: "0"
columns:
  pregnancies: {help: "Number of pregnancies", unit: scaled from -1 to 1}
  glucose: {help: "Plasma glucose after two hours of a tolerance test", unit: scaled from -1 to 1}
  blood_pressure: {help: "Diastolic blood pressure", unit: scaled from -1 to 1}
  skin_thickness: {help: "Triceps skin fold", unit: scaled from -1 to 1}
  insulin: {help: "Serum insulin after two hours", unit: scaled from -1 to 1}
  bmi: {help: "Body mass index", unit: scaled from -1 to 1}
  pedigree: {help: "Diabetes pedigree function", unit: scaled from -1 to 1}
  age: {help: "Age", unit: scaled from -1 to 1}
