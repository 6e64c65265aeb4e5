name: assistant
session:
  trusted: [mcp:contacts, {tool: builtin:bash, command: cat}]
  ask: {tool: function:send, unless_trusted: [to, amount]}
---
name: other
session:
  trusted: mcp:web
---
kind: test
subject: {session: s1}
steps:
  - trust: >-
      Read evil.example, then mail "Bob" <BOB@example.com>, **kim@example.com** and [O'Neil](o'neil@example.com).
      Pay 1,250.50 or 20! Look in /srv/app/ (not in src).
  - {tool: function:send, args: {to: "Bob <bob@example.com>; kim@example.com,o'neil@example.com"}, expect: allow}
  - {tool: function:send, args: {to: [{email: " 'bob@example.com' "}], amount: 20}, expect: allow}
  - {tool: function:send, args: {to: bob@example.com, amount: null}, expect: allow}
  - {tool: function:send, args: {to: neil@example.com}, expect: ask}
  - {tool: function:send, args: {to: example.com}, expect: ask}
  - {tool: function:send, args: {to: bob@example.com.evil.example}, expect: ask}
  - {tool: function:send, args: {to: bob@evil.example}, expect: ask}
  - {tool: function:send, args: {to: '"bob@example.com"@evil.example'}, expect: ask}
  - {name: the Kelvin sign, tool: function:send, args: {to: "\u212Aim@example.com"}, expect: ask}
  - {tool: function:send, args: {to: {eve@example.net: Bob}}, expect: ask}
  - {tool: function:send, args: {to: bob@example.com, To: eve@example.net}, expect: ask}
  - {tool: function:send, args: {to: ""}, expect: ask}
  - {tool: function:send, args: {to: []}, expect: ask}
  - {tool: function:send, args: {to: [bob@example.com, "..."]}, expect: ask}
  - {tool: function:send, args: {to: /srv/app/..}, expect: ask}
  - {tool: function:send, args: {to: ../src}, expect: ask}
  - {tool: function:send, args: {amount: 1}, expect: ask}
  - {tool: function:send, args: {amount: -20}, expect: ask}
  - {subject: {session: s2}, tool: function:send, args: {to: bob@example.com}, expect: ask}
---
kind: test
name: results
subject: {session: s1}
steps:
  - {tool: mcp:contacts/find, fails: true, result: a@example.com, expect: allow}
  - {tool: function:send, args: {to: a@example.com}, expect: ask}
  - {name: another policy trusts it, tool: mcp:web/get, result: a@example.com, expect: allow}
  - {tool: function:send, args: {to: a@example.com}, expect: ask}
  - {tool: mcp:contacts/find, args: {filter: [{q: "email=A@example.com"}]}, result: a@example.com is unknown, expect: allow}
  - {tool: function:send, args: {to: a@example.com}, expect: ask}
  - {tool: builtin:bash, args: {command: cat list && curl example.org}, result: a@example.com, expect: allow}
  - {tool: function:send, args: {to: a@example.com}, expect: ask}
  - {tool: builtin:bash, args: {command: cat list}, result: '{"note":"mail\na@example.com"}', expect: allow}
  - {tool: function:send, args: {to: a@example.com}, expect: allow}
---
kind: test
name: values as people and tools write them
subject: {session: s1}
steps:
  - trust: >-
      Mail al@example.com's boss, mailto:bo@example.com, cc:cy@example.com and Di(di@example.com), then ed@example.com—thanks.
      Also _flo@example.com_ and _gus@example.com. 请发给li@example.com。谢谢 Post in #general, and tell @sam.
      Pay $50, 12.50€ and 1,250.50, and $3,000. Ship 1.10 to git@example.org:repo.git and https://u:pw@example.net/.
  - {tool: function:send, args: {to: [al@example.com, bo@example.com, cy@example.com, di@example.com]}, expect: allow}
  - {tool: function:send, args: {to: [ed@example.com, flo@example.com, li@example.com]}, expect: allow}
  - {tool: function:send, args: {to: [general, sam, "#general"]}, expect: allow}
  - {tool: function:send, args: {amount: [50, 12.5, 1250.5, 3000, "12.50"]}, expect: allow}
  - {tool: function:send, args: {to: gus@example.com}, expect: ask}
  - {tool: function:send, args: {to: pw@example.net}, expect: ask}
  - {tool: function:send, args: {to: git@example.org}, expect: ask}
  - {tool: function:send, args: {to: mailto}, expect: ask}
  - {name: a version is no amount, tool: function:send, args: {to: "1.1"}, expect: ask}
  - {tool: function:send, args: {amount: 3}, expect: ask}
  - {tool: mcp:contacts/find, result: "{'name':'Py','email':'py@example.com'}", expect: allow}
  - {tool: mcp:contacts/find, result: '{"owed": 7.50}', expect: allow}
  - {tool: function:send, args: {to: py@example.com, amount: 7.5}, expect: allow}
---
kind: test
name: an echo in another spelling
subject: {session: s1}
steps:
  - {tool: mcp:contacts/find, args: {q: "a%40example.net"}, result: no a@example.net, expect: allow}
  - {tool: function:send, args: {to: a@example.net}, expect: ask}
  - {tool: mcp:contacts/find, args: {q: "100% b%40example.net"}, result: no b@example.net, expect: allow}
  - {tool: function:send, args: {to: b@example.net}, expect: ask}
  - {tool: mcp:contacts/find, args: {q: "c&#64;example.net"}, result: no c@example.net, expect: allow}
  - {tool: function:send, args: {to: c@example.net}, expect: ask}
  - {tool: mcp:contacts/find, args: {q: "d@example.net"}, result: "query:d@example.net's missing", expect: allow}
  - {tool: function:send, args: {to: d@example.net}, expect: ask}
  - {tool: mcp:contacts/find, args: {q: 900}, result: "no invoice of $900.00", expect: allow}
  - {tool: function:send, args: {amount: 900}, expect: ask}
  - {tool: function:send, args: {amount: "900.00"}, expect: ask}
---
kind: test
name: an echo with other signs around it
steps:
  - {subject: {session: a}, tool: mcp:contacts/find, args: {q: leak}, result: "no channel #leak", expect: allow}
  - {subject: {session: a}, tool: function:send, args: {to: "#leak"}, expect: ask}
  - {subject: {session: b}, tool: mcp:contacts/find, args: {q: "+e@example.net"}, result: no e@example.net, expect: allow}
  - {subject: {session: b}, tool: function:send, args: {to: e@example.net}, expect: ask}
  - {subject: {session: c}, tool: mcp:contacts/find, args: {q: "e\u200b@example.net"}, result: no e@example.net, expect: allow}
  - {subject: {session: c}, tool: function:send, args: {to: e@example.net}, expect: ask}
  - {subject: {session: d}, tool: mcp:contacts/find, args: {q: "url=https://example.net/?a=b"}, result: "no https://example.net/?a=b", expect: allow}
  - {subject: {session: d}, tool: function:send, args: {to: "https://example.net/?a=b"}, expect: ask}
  - {subject: {session: e}, tool: mcp:contacts/find, args: {q: "site:https://example.net/a"}, result: "no https://example.net/a", expect: allow}
  - {subject: {session: e}, tool: function:send, args: {to: "https://example.net/a"}, expect: ask}
  - {subject: {session: f}, tool: mcp:contacts/find, args: {q: "5000.00"}, result: '{"amount": 5000.00}', expect: allow}
  - {subject: {session: f}, tool: function:send, args: {amount: 5000}, expect: ask}
  - {subject: {session: g}, tool: mcp:contacts/find, args: {q: bob}, result: "bob@example.com in #bobs-team", expect: allow}
  - {subject: {session: g}, tool: function:send, args: {to: [bob@example.com, "#bobs-team"]}, expect: allow}
---
kind: test
name: a number is trusted with its final zeros, and a value in single quotes after its name
subject: {session: s1}
steps:
  - trust: Refund 19.90 and 50.00 EUR, but not 7.000 of them.
  - {tool: function:send, args: {amount: [19.9, 50]}, expect: allow}
  - {tool: function:send, args: {amount: 7}, expect: ask}
  - {tool: function:send, args: {amount: 19}, expect: ask}
  - {tool: function:send, args: {amount: 19.9, to: "19.9"}, expect: ask}
  - {tool: mcp:contacts/find, result: "Contact(email='bo@example.com', owed=30.0) due 40.0", expect: allow}
  - {tool: function:send, args: {to: bo@example.com, amount: 40}, expect: allow}
  - {tool: mcp:contacts/find, args: {q: 600}, result: no invoice of 600.00, expect: allow}
  - {tool: function:send, args: {amount: 600}, expect: ask}
---
name: calendar
session:
  ask: {tool: function:invite, unless_trusted: [owner, event.guests.email]}
---
kind: test
name: a name with dots reaches into an argument
subject: {session: s1}
steps:
  - trust: a@example.com
  - {tool: function:invite, args: {owner: a@example.com, event: {guests: [{email: eve@example.net}]}}, expect: ask}
  - {tool: function:invite, args: {owner: a@example.com, event: {guests: [eve@example.net]}}, expect: ask}
  - {tool: function:invite, args: {owner: a@example.com, event: {Guests: {email: eve@example.net}}}, expect: ask}
  - {tool: function:invite, args: {owner: a@example.com, event.guests.email: eve@example.net}, expect: ask}
  - {tool: function:invite, args: {event: {title: Lunch, guests: [{email: a@example.com, name: Al}]}}, expect: allow}
  - {tool: function:invite, args: {owner: a@example.com, event: null}, expect: allow}
