hidden: [24, 10]
