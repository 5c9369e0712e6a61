-- :checkhealth pillion
local M = {}

function M.check()
  local health, binary = vim.health, require("pillion.options").binary()
  health.start("pillion")
  if vim.fn.executable(binary) == 0 then
    return health.error("cannot find " .. binary, { "Put pillion on PATH, or set `binary`: :help pillion-options" })
  end
  health.ok(("%s (%s)"):format(vim.trim(vim.system({ binary, "--version" }):wait().stdout), vim.fn.exepath(binary)))

  local client = require("pillion.client").get()
  if client then
    health.ok(
      ("the server is running in %s, with %d files"):format(client.root_dir, vim.tbl_count(client.attached_buffers))
    )
  else
    health.info("the server starts with the first file")
  end
  if #vim.lsp.get_clients({ name = "pillion" }) > 1 then
    health.warn(
      "more than one server is running",
      { 'The plugin starts its own: remove vim.lsp.enable("pillion") from your config' }
    )
  end
  local taken = require("pillion.keys").taken
  if #taken > 0 then
    health.warn(
      "not mapped, because you use these keys: " .. table.concat(taken, " "),
      { "Set `keys`: :help pillion-options" }
    )
  end

  health.start("pillion doctor")
  local doctor = vim.system({ binary, "doctor" }, { text = true }):wait()
  local report = doctor.code == 0 and health.info or health.warn
  report(vim.trim(doctor.stdout .. doctor.stderr))
end

return M
