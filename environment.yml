# The environment that `make` builds, for conda, mamba or micromamba. In a folder laid out by
# `copulavb init`, replace the two pip lines with the wheel or git URL that you installed from.
name: copulavb
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.15
  - make
  - pip
  - pip:
      - -r requirements.txt
      - -e .
