---@class pillion.Options
---@field binary? string the pillion program
---@field keys? string|false the prefix of the default mappings
---@field inline? boolean draw pending hunks in source buffers
---@field attach? fun(buf: integer): boolean return false to keep a buffer from the server

local M = {}

---@return string
local function default_binary()
  -- `pillion setup neovim` writes this module; a plugin manager does not.
  local found, path = pcall(require, "pillion.binary")
  return found and vim.fn.executable(path) == 1 and path or "pillion"
end

---@return pillion.Options
function M.get()
  return vim.tbl_extend("keep", vim.g.pillion or {}, { keys = "<Leader>i", inline = true })
end

---@return string
function M.binary()
  return vim.fs.normalize(M.get().binary or default_binary())
end

return M
