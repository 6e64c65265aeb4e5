name: company
scope: {tenant: acme}
run: {level: guarded}
tools:
  ask:
    - tool: capability:mail/send
      when: '!args.to.all(address, address.lowerAscii().endsWith("@acme.example"))'
      reason: Mail that leaves the company is read by a person first.
