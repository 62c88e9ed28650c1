hydra:
  run:
    dir: auto
  sweep:
    dir: outputs/${run_name:sweep}
    subdir: ${job_name:}
  launcher:
    _target_: hydra._internal.core_plugins.basic_launcher.BasicLauncher
  sweeper:
    _target_: hydra._internal.core_plugins.basic_sweeper.BasicSweeper
    max_batch_size: null
    params: null
  help:
    app_name: ${hydra.job.name}
    header: '${hydra.help.app_name} is powered by Hydra.

      '
    footer: 'Powered by Hydra (https://hydra.cc)

      Use --hydra-help to view Hydra specific help

      '
    template: "train: fit a Keras network to a table, and write its scores to outputs/.\n\nExamples:\n
      \ train dataset=heart model=mlp_25_15\n  train dataset=table dataset.path=my.csv
      dataset.target=outcome\n  train experiment=sonar_tutorial\n  train -m dataset=heart
      model=mlp_25_15,mlp_64_32 seed=0,1,2\n  train -m dataset=heart model=mlp search=mlp
      search.trials=50\n\nChoose one of each group as group=option. Files in ./conf
      add to these.\n\n$APP_CONFIG_GROUPS\nChange any setting as key=value. What is
      null is chosen from the table.\n\n$CONFIG\nFlags:\n  -m, --multirun     train
      every combination of the comma-separated values\n  --cfg job          show the
      config and stop\n  --config-dir DIR   add a folder of config groups\n  hydra.run.dir=DIR,
      hydra.sweep.dir=DIR   choose the output folder\n\nNext: tabtrain compare, tabtrain
      predict. See tabtrain --help.\n"
  hydra_help:
    template: 'Hydra (${hydra.runtime.version})

      See https://hydra.cc for more info.


      == Flags ==

      $FLAGS_HELP


      == Configuration groups ==

      Compose your configuration from those groups (For example, append hydra/job_logging=disabled
      to command line)


      $HYDRA_CONFIG_GROUPS


      Use ''--cfg hydra'' to Show the Hydra config.

      '
    hydra_help: ???
  hydra_logging:
    version: 1
    formatters:
      simple:
        format: '[%(asctime)s][HYDRA] %(message)s'
    handlers:
      console:
        class: logging.StreamHandler
        formatter: simple
        stream: ext://sys.stdout
    root:
      level: INFO
      handlers:
      - console
    loggers:
      logging_example:
        level: DEBUG
    disable_existing_loggers: false
  job_logging:
    version: 1
    formatters:
      simple:
        format: '[%(asctime)s][%(name)s][%(levelname)s] - %(message)s'
    handlers:
      console:
        class: logging.StreamHandler
        formatter: simple
        stream: ext://sys.stdout
      file:
        class: logging.FileHandler
        formatter: simple
        filename: ${hydra.runtime.output_dir}/${hydra.job.name}.log
    root:
      level: INFO
      handlers:
      - console
      - file
    disable_existing_loggers: false
  env: {}
  mode: RUN
  searchpath: []
  callbacks: {}
  output_subdir: .hydra
  overrides:
    hydra: []
    task:
    - dataset=table
    - dataset.path=table.csv
    - dataset.features=[age,weight,city,seen]
    - model.hidden=[4]
    - training.epochs=20
    - optimizer.learning_rate=0.03
    - split.folds=2
    - dataset.target=sick
  job:
    name: train
    chdir: null
    override_dirname: dataset=table
    id: ???
    num: ???
    config_name: tabtrain
    env_set: {}
    env_copy: []
    config:
      override_dirname:
        kv_sep: '='
        item_sep: ','
        exclude_keys: []
  runtime:
    version: 1.3.8
    version_base: '1.3'
    cwd: .
    config_sources:
    - path: hydra.conf
      schema: pkg
      provider: hydra
    - path: ../../conf
      schema: file
      provider: main
    - path: ''
      schema: structured
      provider: schema
    output_dir: ./auto
    choices:
      experiment: null
      search: null
      split: holdout
      training: default
      optimizer: adam
      loss: auto
      model: auto
      dataset: table
      hydra/env: default
      hydra/callbacks: null
      hydra/job_logging: default
      hydra/hydra_logging: default
      hydra/hydra_help: default
      hydra/help: default
      hydra/sweeper: basic
      hydra/launcher: basic
      hydra/output: default
  verbose: false
