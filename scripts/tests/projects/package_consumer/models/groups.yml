# The package has a group of this name too.
groups:
  - name: pipeline
    owner: {name: Till team}
