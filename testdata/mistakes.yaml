tools:
  deny: [mpc:github]
egress:
  alowed_hosts: ["https://api.github.com/user"]
