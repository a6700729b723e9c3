package: api
output: types.gen.go
generate:
  models: true
output-options:
  prefer-skip-optional-pointer-on-container-types: true
  prefer-skip-optional-pointer-with-omitzero: true
  overlay:
    path: codegen/types.overlay.yaml
