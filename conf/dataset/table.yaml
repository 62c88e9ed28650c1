# Any file: train dataset=table dataset.path=FILE dataset.target=COLUMN
path: null
