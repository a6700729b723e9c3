overlay: 1.0.0
info:
  title: What the generated routes leave to the handlers
  version: "1"
actions:
  - description: Binding parameters by reflection costs more than a lookup.
    target: $.paths['/locate']..parameters
    remove: true
  - description: Keys and topologies can be large, and have parsers of their own.
    target: $.paths['/locate','/diff','/balance','/outages','/resolve','/sets/{set}/versions'].post.requestBody
    remove: true
