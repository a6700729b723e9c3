extends:
  - recommended-strict
rules:
  operation-4xx-response: off # every error is the default response, as orval cannot read 4XX
