hidden: [25, 15]
