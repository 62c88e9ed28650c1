# The primary config. `tabtrain_settings` holds every key with its default, from src/tabtrain/config/;
# the files in each group hold only what they change. `train --cfg job` shows the result.
defaults:
  - tabtrain_settings
  - dataset: heart
  - model: auto
  - loss: auto
  - optimizer: adam
  - training: default
  - split: holdout
  - search: null
  - experiment: null
  - _self_

hydra:
  run:
    dir: outputs/${run_name:${hydra.runtime.choices.model}}
  sweep:
    dir: outputs/${run_name:sweep}
    subdir: ${job_name:}
  help:
    template: |
      train: fit a Keras network to a table, and write its scores to outputs/.

      Examples:
        train dataset=heart model=mlp_25_15
        train dataset=table dataset.path=my.csv dataset.target=outcome
        train experiment=sonar_tutorial
        train -m dataset=heart model=mlp_25_15,mlp_64_32 seed=0,1,2
        train -m dataset=heart model=mlp search=mlp search.trials=50

      Choose one of each group as group=option. Files in ./conf add to these.

      $APP_CONFIG_GROUPS
      Change any setting as key=value. What is null is chosen from the table.

      $CONFIG
      Flags:
        -m, --multirun     train every combination of the comma-separated values
        --cfg job          show the config and stop
        --config-dir DIR   add a folder of config groups
        hydra.run.dir=DIR, hydra.sweep.dir=DIR   choose the output folder

      Next: tabtrain compare, tabtrain predict. See tabtrain --help.
