name: binary_crossentropy
