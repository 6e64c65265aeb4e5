name: files
tools:
  default: deny
  allow: [mcp:files/read_*, mcp:files/list_*]
  ask: [mcp:files/write_file, mcp:files/edit_file]
  deny:
    - {tool: [mcp:files/read_*, mcp:files/write_file, mcp:files/edit_file], path: .env*, reason: Secrets stay on this machine.}
