version: v2
lint:
  use: [STANDARD]
  # The services are named for what they do, as in segue.v1.Scoring.
  except: [SERVICE_SUFFIX]
