-- A window in which a hunk's new lines are edited before it is accepted.
local client = require("pillion.client")
local ui = require("pillion.ui")

local M = {}

---@param buf integer
---@return string[] lines none for an empty buffer, which makes the hunk only remove
local function lines_of(buf)
  local lines = vim.api.nvim_buf_get_lines(buf, 0, -1, false)
  return #lines == 1 and lines[1] == "" and {} or lines
end

---@param buf integer
---@param item pillion.Item
local function store(buf, item)
  local lines = lines_of(buf)
  local edit = {
    proposal = item.proposal.id,
    revision = item.proposal.revision,
    hunks = { item.hunk.number },
    lines = lines,
  }
  local succeeded
  client.run("editHunk", edit, function(job)
    succeeded = job ~= nil and job.state == "done"
  end)
  -- :wq closes the window next, unless the buffer is still modified. So a refused edit is not lost.
  vim.wait(10000, function()
    return succeeded ~= nil
  end, 5)
  if succeeded then
    vim.bo[buf].modified = false
    vim.schedule(function()
      if vim.api.nvim_buf_is_valid(buf) then
        vim.api.nvim_buf_delete(buf, { force = true })
      end
    end)
  end
end

---@param item pillion.Item a pending hunk
function M.open(item)
  local name = ("pillion://%s/%d/hunk-%d"):format(item.proposal.id, item.proposal.revision, item.hunk.number)
  local open = vim.fn.bufwinid("^" .. name .. "$")
  if open ~= -1 then
    return vim.api.nvim_set_current_win(open)
  end
  local source, buf = vim.api.nvim_get_current_buf(), ui.scratch(name)
  vim.bo[buf].undolevels = -1 -- u must not take the hunk's own lines away
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, item.hunk.new)
  vim.bo[buf].undolevels = vim.go.undolevels
  vim.bo[buf].buftype, vim.bo[buf].modified = "acwrite", false
  local height = math.max(5, math.min(#item.hunk.new + 3, math.floor(vim.o.lines / 2)))
  local win = vim.api.nvim_open_win(buf, true, { split = "below", height = height })
  vim.bo[buf].filetype = vim.filetype.match({ filename = item.file.path }) or ""
  for _, option in ipairs({ "expandtab", "shiftwidth", "tabstop", "softtabstop" }) do
    vim.bo[buf][option] = vim.bo[source][option]
  end
  vim.wo[win][0].winbar = ("%%#PillionLabel# New lines of hunk %d%%*%%=%%<:w keeps them · :q! drops them "):format(
    item.hunk.number
  )
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buf,
    callback = function()
      store(buf, item)
    end,
  })
end

return M
