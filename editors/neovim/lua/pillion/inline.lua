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
    return { { table.concat(parts, " · "), "PillionConflict" } }
  end
  if file.kind == "create" or file.kind == "delete" then
    table.insert(parts, file.kind .. " this file")
  elseif #hunk.old + #hunk.new == 0 and file.newPath then
    table.insert(parts, "move to " .. file.newPath)
  end
  if check then
    table.insert(parts, "check " .. (check.stale and "outdated" or check.outcome))
  end
  vim.list_extend(parts, { keys.hint("accept") .. " accept", keys.hint("reject") .. " reject" })
  return { { table.concat(parts, " · "), "PillionLabel" } }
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
    table.insert(lines, { { rest, "PillionConflict" } })
  end
  return lines
end

---@param buf integer
---@param item pillion.Placed
local function draw_hunk(buf, item)
  local function mark(line, options)
    vim.api.nvim_buf_set_extmark(buf, namespace, line - 1, 0, options)
  end
  local range, whole_file = item.hunk.range, item.file.kind == "create" or item.file.kind == "delete"
  local is_view = vim.bo[buf].buftype ~= ""
  if is_view or range["end"].line > range.start.line then
    local group = is_view and "PillionNew" or "PillionOld"
    mark(
      item.first,
      { end_row = item.last - 1, line_hl_group = group, sign_text = is_view and "+" or "-", sign_hl_group = group }
    )
  end
  local lines = is_view and {} or new_lines(item.hunk)
  table.insert(lines, label(item))
  local on_top = whole_file or range["end"].line == 0
  mark(on_top and 1 or item.last, { virt_lines = lines, virt_lines_above = on_top })
  -- Neovim does not scroll up to what is above the first line.
  for _, win in ipairs(on_top and vim.fn.win_findbuf(buf) or {}) do
    vim.api.nvim_win_call(win, function()
      if vim.fn.line("w0") == 1 then
        vim.fn.winrestview({ topfill = #lines })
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
