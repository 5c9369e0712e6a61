-- Draws pending hunks over source buffers. It adds only extmarks: the text
-- stays the user's until they accept.
local hunks = require("pillion.hunks")
local keys = require("pillion.keys")
local state = require("pillion.state")
local syntax = require("pillion.syntax")
local ui = require("pillion.ui")
local words = require("pillion.words")

local M = {}

local namespace = vim.api.nvim_create_namespace("pillion")

-- A longer hunk is cut: the cursor cannot scroll through virtual lines.
local MAX_NEW_LINES = 40

local MAX_ERRORS = 5

-- Only hunks this near to what a window shows get syntax colours.
local COLOURED_MARGIN = 100

-- How far up the start of a hunk's function or block is looked for, to colour it rightly.
local MAX_CONTEXT_LINES = 200

---@type table<integer, boolean> the buffers that have marks
local marked = {}

---@alias pillion.VirtualLine [string, string|string[]][]

---@param proposal table
---@return string group for the worst of its notes
local function verdict_group(proposal)
  for _, tone in ipairs({ "bad", "doubtful", "good" }) do
    for _, note in ipairs(proposal.notes) do
      if note.tone == tone then
        return ui.tones[tone]
      end
    end
  end
  return "PillionLabel"
end

---Returns the parts of the line above a hunk: which it is, the verdict, and the keys.
---@param item pillion.Item
---@return [string, string][]
local function label_parts(item)
  local file, hunk, proposal, parts = item.file, item.hunk, item.proposal, {}
  local function add(text, group)
    table.insert(parts, { text, group or "PillionLabel" })
  end
  local rivals = vim.iter(state.proposals):any(function(other)
    return other ~= proposal and other.state == "pending"
  end)
  if rivals then
    add(ui.fit(proposal.summary, 24))
  end
  local last = proposal.files[#proposal.files].hunks
  add(("hunk %d/%d"):format(hunk.number, last[#last].number))
  if hunk.state == "conflict" then
    add("overlaps your edit", "PillionWarning")
    add(":Pillion redo")
    add(keys.hint("reject") .. " reject")
    return parts
  end
  if file.kind == "create" or file.kind == "delete" then
    add(file.kind .. " this file")
  elseif #hunk.old + #hunk.new == 0 and file.newPath then
    add("move to " .. file.newPath)
  end
  if proposal.verdict ~= "" then
    add(proposal.verdict, verdict_group(proposal))
  end
  if proposal.check and not proposal.check.passed then
    add(keys.hint("review") .. " says why")
  elseif require("pillion.actions").tests_of(proposal) then
    add(keys.hint("check") .. " run the tests")
  end
  add(("%s accept · %s reject · %s edit"):format(keys.hint("accept"), keys.hint("reject"), keys.hint("edit")))
  return parts
end

---Returns the label, on as many lines as the width needs: virtual lines do not wrap.
---@param item pillion.Item
---@param width integer
---@return pillion.VirtualLine[]
local function label(item, width)
  local lines, room = {}, 0
  for _, part in ipairs(label_parts(item)) do
    local needed = vim.fn.strdisplaywidth(part[1]) + 3
    if needed > room then
      table.insert(lines, { part })
      room = width + 3
    else
      vim.list_extend(lines[#lines], { { " · ", "PillionLabel" }, part })
    end
    room = room - needed
  end
  return lines
end

---@param lines pillion.VirtualLine[]
---@param text string
---@param group string
---@param width integer
local function add_wrapped(lines, text, group, width)
  local line
  for word in text:gmatch("[^%s%c]+") do
    if line and vim.fn.strdisplaywidth(line[1] .. " " .. word) <= width then
      line[1] = line[1] .. " " .. word
    else
      line = { line and "  " .. word or word, group }
      table.insert(lines, { line })
    end
  end
end

---Returns the errors that a hunk would bring, and the user's comment on it. The
---first pending hunk also has the errors that are on none, such as in a caller.
---@param item pillion.Item
---@param width integer
---@return pillion.VirtualLine[]
local function remarks(item, width)
  local found, lines = item.proposal.diagnostics, {}
  local problems = words.list(found and found.errors)
  local first = #problems > 0
    and vim.iter(state.hunks):find(function(other)
      return other.proposal == item.proposal and state.is_pending(other)
    end)
  problems = vim.tbl_filter(function(problem)
    return problem.hunk == item.hunk.number or problem.hunk == 0 and first.hunk == item.hunk
  end, problems)
  for _, problem in ipairs(vim.list_slice(problems, 1, MAX_ERRORS)) do
    local text = ("✗ %s:%d: %s"):format(problem.path, problem.line, ui.fit(problem.message, 3 * width))
    add_wrapped(
      lines,
      found.stale and text .. " (stale)" or text,
      found.stale and "PillionWarning" or "PillionBad",
      width
    )
  end
  if #problems > MAX_ERRORS then
    add_wrapped(lines, ("and %d more errors"):format(#problems - MAX_ERRORS), "PillionBad", width)
  end
  local comment = require("pillion.comments").get(item)
  if comment then
    add_wrapped(lines, ("» %s (%s sends)"):format(comment, keys.hint("refine")), "PillionWarning", width)
  end
  return lines
end

---@type table<string, pillion.Spans> the colours of hunks, by their filetype and text
local colours = {}

-- Some hunk was drawn without colours, because it was far from the screen.
local some_are_plain = false

---@param buf integer
---@param item pillion.Placed
---@return boolean
local function is_near_screen(buf, item)
  return vim.iter(vim.fn.win_findbuf(buf)):any(function(win)
    return item.last >= vim.fn.line("w0", win) - COLOURED_MARGIN
      and item.first <= vim.fn.line("w$", win) + COLOURED_MARGIN
  end)
end

---@param buf integer
---@param item pillion.Placed
---@param lines string[] its new ones
---@return pillion.Spans
local function colours_of(buf, item, lines)
  local filetype = vim.bo[buf].filetype
  local key = filetype .. "\n" .. table.concat(lines, "\n")
  if colours[key] or #lines == 0 then
    return colours[key] or {}
  elseif not is_near_screen(buf, item) then
    some_are_plain = true
    return {}
  end
  local start = item.hunk.range.start.line
  local above = vim.api.nvim_buf_get_lines(buf, math.max(0, start - MAX_CONTEXT_LINES), start, false)
  local top = #above
  while top > 1 and not (above[top - 1] == "" and above[top]:find("^%S")) do
    top = top - 1
  end
  local context = vim.list_slice(above, math.max(1, top))
  local skipped = #context
  local spans = syntax.spans(vim.list_extend(context, lines), filetype, skipped + 1)
  colours[key] = {}
  for i = 1, #lines do
    colours[key][i] = spans[skipped + i]
  end
  return colours[key]
end

---@param buf integer
---@param item pillion.Placed
---@return pillion.VirtualLine[]
local function new_lines(buf, item)
  local all = item.hunk.new
  local shown, padding, lines = vim.list_slice(all, 1, MAX_NEW_LINES), (" "):rep(vim.o.columns), {}
  local spans = colours_of(buf, item, shown)
  for i, line in ipairs(shown) do
    lines[i] = syntax.chunks(line, spans[i], "PillionNew")
    table.insert(lines[i], { padding, "PillionNew" })
  end
  if #all > MAX_NEW_LINES then
    local rest = ("… %d more lines: %s shows them"):format(#all - MAX_NEW_LINES, keys.hint("diff"))
    table.insert(lines, { { rest, "PillionWarning" } })
  end
  return lines
end

---@param buf integer
---@return integer columns for text in its narrowest window, beside a sign
local function text_width(buf)
  local width = vim.o.columns
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    width = math.min(width, info.width - info.textoff - (marked[buf] and 0 or 2))
  end
  return math.max(20, width)
end

---@param buf integer
---@param item pillion.Placed
---@param width integer
local function draw_hunk(buf, item, width)
  local function mark(line, options)
    vim.api.nvim_buf_set_extmark(buf, namespace, line - 1, 0, options)
  end
  local range, is_view = item.hunk.range, vim.bo[buf].buftype ~= ""
  local above, below = label(item, width), is_view and {} or new_lines(buf, item)
  vim.list_extend(is_view and above or below, remarks(item, width))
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

function M.draw()
  local wanted = require("pillion.options").get().inline and #state.pending() > 0
  colours, some_are_plain = wanted and colours or {}, false
  for _, buf in ipairs(wanted and vim.api.nvim_list_bufs() or vim.tbl_keys(marked)) do
    if vim.api.nvim_buf_is_loaded(buf) then
      local items = wanted and not in_diff(buf) and vim.tbl_filter(state.is_pending, hunks.in_buffer(buf)) or {}
      local version = items[1] and vim.bo[buf].buftype == "" and items[1].file.version
      -- Ranges for older text would be wrong. The marks have moved with the
      -- typing, and the server is about to send new ones.
      if not (marked[buf] and version and version ~= vim.lsp.util.buf_versions[buf]) then
        vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
        local width = #items > 0 and text_width(buf)
        for _, item in ipairs(items) do
          draw_hunk(buf, item, width)
        end
        marked[buf] = #items > 0 or nil
      end
    end
  end
end

local group = vim.api.nvim_create_augroup("pillion.inline", {})
vim.api.nvim_create_autocmd({ "BufWinEnter", "WinResized" }, { group = group, callback = vim.schedule_wrap(M.draw) })

local scrolling = assert(vim.uv.new_timer())
vim.api.nvim_create_autocmd("WinScrolled", {
  group = group,
  callback = function()
    if some_are_plain then
      scrolling:start(100, 0, vim.schedule_wrap(M.draw))
    end
  end,
})

return M
