-- The plugin's public functions. See :help pillion-lua.
local M = {}

---Sets the options. Calling it is optional.
---@param options? pillion.Options
function M.setup(options)
  vim.g.pillion = options or {}
  require("pillion.keys").bind()
end

---Returns what pillion is doing or waiting for, or "", for a statusline.
---@return string
function M.status()
  local state = require("pillion.state")
  if #state.questions > 0 then
    return "pillion: approve?"
  end
  local parts = {}
  local jobs = state.running()
  if #jobs == 1 then
    parts[1] = require("pillion.ui").fit(jobs[1].progress ~= "" and jobs[1].progress or jobs[1].title, 40)
  elseif #jobs > 1 then
    parts[1] = #jobs .. " jobs"
  end
  local hunks = #state.pending()
  if hunks > 0 then
    parts[#parts + 1] = hunks == 1 and "1 hunk" or hunks .. " hunks"
  end
  return #parts > 0 and "pillion: " .. table.concat(parts, ", ") or ""
end

return M
