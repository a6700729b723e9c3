cache:
  listen: 127.0.0.1:22121
  hash: md5
  hash_tag: "{}"
  distribution: ketama
  auto_eject_hosts: true
  servers:
   - a.test:11211:1 alpha
   - b.test:11211:2 010  # a name, not a number
