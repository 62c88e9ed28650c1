# A plain network, with the default layers.
recipe: plain
