- id: dagwhen
  name: dagwhen
  description: Check Airflow schedules, and the sensors between them.
  entry: dagwhen check
  language: python
  # A change to one DAG, helper, template or pin can break another DAG, so the whole project is read.
  pass_filenames: false
  files: '(\.(py|toml|ya?ml|cfg|txt|lock|sql|sh|zip)|Dockerfile[^/]*|\.airflowignore)$'
