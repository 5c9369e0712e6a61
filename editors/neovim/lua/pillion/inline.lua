-- Draws pending hunks over source buffers. It adds only extmarks: the text
-- stays the user's until they accept.
local hunks = require("pillion.hunks")
local keys = require("pillion.keys")
local state = require("pillion.state")

local M = {}

local namespace = vim.api.nvim_create_namespace("pillion")

-- A longer hunk is cut: the cursor cannot scroll through virtual lines.
local MAX_NEW_LINES = 40

---@param item pillion.Item
---@return [string, string][]
local function label(item)
  local file, hunk, check = item.file, item.hunk, item.proposal.check
  local files = item.proposal.files
  local last = files[#files].hunks
  local parts = { ("hunk %d/%d"):format(hunk.number, last[#last].number) }
  local rivals = vim.iter(state.proposals):any(function(other)
    return other ~= item.proposal and other.state == "pending"
  end)
  if rivals then
    table.insert(parts, 1, require("pillion.ui").fit(item.proposal.summary, 24))
  end
  if hunk.state == "conflict" then
    vim.list_extend(parts, { "overlaps your edit", ":Pillion redo", keys.hint("reject") .. " reject" })
    return { { table.concat(parts, " · "), "PillionWarning" } }
  end
  if file.kind == "create" or file.kind == "delete" then
    table.insert(parts, file.kind .. " this file")
  elseif #hunk.old + #hunk.new == 0 and file.newPath then
    table.insert(parts, "move to " .. file.newPath)
  end
  local failed = check and not check.stale and not check.passed
  if check then
    table.insert(parts, "check " .. (check.stale and "outdated" or check.outcome))
  end
  if failed then
    parts[#parts] = ("%s (%s says why)"):format(parts[#parts], keys.hint("review"))
  end
  vim.list_extend(parts, { keys.hint("accept") .. " accept", keys.hint("reject") .. " reject" })
  return { { table.concat(parts, " · "), failed and "PillionWarning" or "PillionLabel" } }
end

---@param hunk table
---@return [string, string][][]
local function new_lines(hunk)
  local padding, lines = (" "):rep(vim.o.columns), {}
  for i = 1, math.min(#hunk.new, MAX_NEW_LINES) do
    lines[i] = { { hunk.new[i] .. padding, "PillionNew" } }
  end
  if #hunk.new > MAX_NEW_LINES then
    local rest = ("… %d more lines: %s shows them"):format(#hunk.new - MAX_NEW_LINES, keys.hint("diff"))
    table.insert(lines, { { rest, "PillionWarning" } })
  end
  return lines
end

---@param buf integer
---@param item pillion.Placed
local function draw_hunk(buf, item)
  local function mark(line, options)
    vim.api.nvim_buf_set_extmark(buf, namespace, line - 1, 0, options)
  end
  local range, is_view = item.hunk.range, vim.bo[buf].buftype ~= ""
  local above, below = { label(item) }, is_view and {} or new_lines(item.hunk)
  if is_view or range["end"].line > range.start.line then
    local group = is_view and "PillionNew" or "PillionOld"
    mark(
      item.first,
      { end_row = item.last - 1, line_hl_group = group, sign_text = is_view and "+" or "-", sign_hl_group = group }
    )
  elseif range.start.line == 0 then
    above, below = vim.list_extend(above, below), {}
  else -- an insertion, which is placed on the line above it
    above, below = {}, vim.list_extend(above, below)
  end
  mark(item.first, { virt_lines = above, virt_lines_above = true })
  mark(item.last, { virt_lines = below })
  -- Neovim does not scroll up to what is above the first line.
  for _, win in ipairs(item.first == 1 and #above > 0 and vim.fn.win_findbuf(buf) or {}) do
    vim.api.nvim_win_call(win, function()
      if vim.fn.line("w0") == 1 then
        vim.fn.winrestview({ topfill = #above })
      end
    end)
  end
end

---@param buf integer
---@return boolean
local function in_diff(buf)
  return vim.iter(vim.fn.win_findbuf(buf)):any(function(win)
    return vim.wo[win].diff
  end)
end

---@type table<integer, boolean> the buffers that have marks
local marked = {}

function M.draw()
  local wanted = require("pillion.options").get().inline and #state.pending() > 0
  for _, buf in ipairs(wanted and vim.api.nvim_list_bufs() or vim.tbl_keys(marked)) do
    if vim.api.nvim_buf_is_loaded(buf) then
      local items = wanted and not in_diff(buf) and vim.tbl_filter(state.is_pending, hunks.in_buffer(buf)) or {}
      local version = items[1] and vim.bo[buf].buftype == "" and items[1].file.version
      -- Ranges for older text would be wrong. The marks have moved with the
      -- typing, and the server is about to send new ones.
      if not (marked[buf] and version and version ~= vim.lsp.util.buf_versions[buf]) then
        vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
        for _, item in ipairs(items) do
          draw_hunk(buf, item)
        end
        marked[buf] = #items > 0 or nil
      end
    end
  end
end

vim.api.nvim_create_autocmd({ "BufWinEnter", "VimResized" }, {
  group = vim.api.nvim_create_augroup("pillion.inline", {}),
  callback = vim.schedule_wrap(M.draw),
})

return M
