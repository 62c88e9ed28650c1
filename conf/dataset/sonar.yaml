# Sonar echoes from a metal cylinder (a mine) or a rock: 208 rows. Bundled.
name: sonar
path: sonar.csv
sha256: e90434cdbf00fcf93ffa911fe447ae25606979658e60f1d32e155c3b5240234d
names: [
  band_1, band_2, band_3, band_4, band_5, band_6, band_7, band_8, band_9, band_10,
  band_11, band_12, band_13, band_14, band_15, band_16, band_17, band_18, band_19, band_20,
  band_21, band_22, band_23, band_24, band_25, band_26, band_27, band_28, band_29, band_30,
  band_31, band_32, band_33, band_34, band_35, band_36, band_37, band_38, band_39, band_40,
  band_41, band_42, band_43, band_44, band_45, band_46, band_47, band_48, band_49, band_50,
  band_51, band_52, band_53, band_54, band_55, band_56, band_57, band_58, band_59, band_60,
  object,
]
target: object
labels: {M: mine, R: rock}
positive: M
columns:
  band_1: &band {help: "Energy of the echo in this frequency band, from 0 to 1"}
  band_2: *band
  band_3: *band
  band_4: *band
  band_5: *band
  band_6: *band
  band_7: *band
  band_8: *band
  band_9: *band
  band_10: *band
  band_11: *band
  band_12: *band
  band_13: *band
  band_14: *band
  band_15: *band
  band_16: *band
  band_17: *band
  band_18: *band
  band_19: *band
  band_20: *band
  band_21: *band
  band_22: *band
  band_23: *band
  band_24: *band
  band_25: *band
  band_26: *band
  band_27: *band
  band_28: *band
  band_29: *band
  band_30: *band
  band_31: *band
  band_32: *band
  band_33: *band
  band_34: *band
  band_35: *band
  band_36: *band
  band_37: *band
  band_38: *band
  band_39: *band
  band_40: *band
  band_41: *band
  band_42: *band
  band_43: *band
  band_44: *band
  band_45: *band
  band_46: *band
  band_47: *band
  band_48: *band
  band_49: *band
  band_50: *band
  band_51: *band
  band_52: *band
  band_53: *band
  band_54: *band
  band_55: *band
  band_56: *band
  band_57: *band
  band_58: *band
  band_59: *band
  band_60: *band
