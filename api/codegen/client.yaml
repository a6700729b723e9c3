package: api
output: client.gen.go
generate:
  client: true
output-options:
  prefer-skip-optional-pointer-on-container-types: true
  skip-response-body-getters: true
  skip-client-response-content-type: true
  overlay:
    path: codegen/types.overlay.yaml
