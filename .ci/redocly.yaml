extends:
  - recommended-strict
