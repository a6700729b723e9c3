overlay: 1.0.0
info:
  title: What the generated routes leave to the handlers
  version: "1"
actions:
  - description: The generated binding parses the query again for each parameter, which costs more than a lookup.
    target: $.paths['/locate']..parameters
    remove: true
