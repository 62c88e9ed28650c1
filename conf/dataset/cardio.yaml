# Cardiovascular disease: 70,000 examinations. About 2% have impossible blood pressures.
name: cardio
path: cardio_train.csv
url: https://raw.githubusercontent.com/caravanuden/cardio/173b356aa308fc9806d0191f67d9421a9f0bee92/cardio_train.csv
sha256: 21a705d23381b0dfd6a6416da701b490744f1fc3b47e9ff3db3968c420ffa10c
target: cardio
labels: {"0": no disease, "1": disease}
columns:
  age: {help: "Age", unit: days}
  gender: {help: "Gender: 1 woman, 2 man"}
  height: {help: "Height", unit: cm}
  weight: {help: "Weight", unit: kg}
  ap_hi: {help: "Systolic blood pressure", unit: mmHg}
  ap_lo: {help: "Diastolic blood pressure", unit: mmHg}
  cholesterol: {help: "Cholesterol: 1 normal, 2 above normal, 3 well above"}
  gluc: {help: "Glucose: 1 normal, 2 above normal, 3 well above"}
  smoke: {help: "Smokes: 0 no, 1 yes"}
  alco: {help: "Drinks alcohol: 0 no, 1 yes"}
  active: {help: "Physically active: 0 no, 1 yes"}
