-- The ways from an error to pillion's own set-up.
local options = require("pillion.options")
local ui = require("pillion.ui")

local M = {}

---@return boolean
local function have_binary()
  local found = vim.fn.executable(options.binary()) == 1
  if not found then
    ui.warn(("cannot find %s; see :checkhealth pillion"):format(options.binary()))
  end
  return found
end

---Runs `pillion setup` in a terminal, in a tab of its own.
function M.set_up()
  if not have_binary() then
    return
  end
  vim.cmd.tabnew()
  local buf = vim.api.nvim_get_current_buf()
  vim.bo[buf].bufhidden = "wipe"
  vim.fn.jobstart({ options.binary(), "setup" }, {
    term = true,
    on_exit = function(_, code)
      if code == 0 and vim.api.nvim_buf_is_valid(buf) then
        vim.api.nvim_buf_delete(buf, { force = true })
        require("pillion.chat").settings_changed()
        ui.say("set up")
      end
    end,
  })
  vim.cmd.startinsert()
end

---Opens the user's settings file.
function M.edit()
  if not have_binary() then
    return
  end
  -- pillion makes the file if need be, and this "editor" prints its path.
  local asked = vim.system({ options.binary(), "config", "edit" }, { text = true, env = { VISUAL = "echo" } }):wait()
  local path = asked.stderr:match("[^\n]*")
  if vim.fn.filereadable(path) == 0 then
    return ui.warn(vim.trim(asked.stderr))
  end
  require("pillion.chat.panel").leave()
  vim.cmd("hide edit " .. vim.fn.fnameescape(path))
end

return M
