# The author declares the capabilities, and an admin adds what is certified.
kind: agent
name: assistant
certified: [open, guarded]
capabilities:
  - id: mail
    tools:
      - {name: search, recommended_policy: allow}
      - {name: send, requires_confirmation: true}
      - {name: delete}
    network: {mode: allowlist, hosts: ["gmail.googleapis.com:443"]}
  - id: calendar
    tools:
      - {name: list, recommended_policy: allow}
      - {name: create, requires_confirmation: true}
    network: {mode: allowlist, hosts: ["www.googleapis.com:443"]}
  - id: web
    tools:
      - {name: fetch, recommended_policy: allow}
    network: {mode: any}
