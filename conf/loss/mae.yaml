name: mae
