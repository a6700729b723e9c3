package: api
output: routes.gen.go
generate:
  chi-server: true
output-options:
  prefer-skip-optional-pointer-on-container-types: true
  overlay:
    path: codegen/routes.overlay.yaml
