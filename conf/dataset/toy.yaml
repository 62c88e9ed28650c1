# Six points that a line separates. Bundled.
name: toy
path: toy.csv
sha256: cb50c264d5ddbbc7809dce2e2eee2b5b3031f2798497b5b39d7a783d145ddbf7
target: label
columns:
  x1: {help: "First coordinate"}
  x2: {help: "Second coordinate"}
