hidden: [64, 32]
