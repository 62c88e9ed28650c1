# No hidden layer: logistic regression, or linear regression for a numeric target.
hidden: []
