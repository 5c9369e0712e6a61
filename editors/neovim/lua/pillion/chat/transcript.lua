-- The transcript's buffer. It rewrites only the lines that have changed, and
-- colours only what is on screen, so an event costs the same however long the
-- conversation is.
--
-- Its folds are manual ones: Neovim updates no 'foldexpr' in Insert mode, which
-- is where the user is while an answer streams.
local colours = require("pillion.chat.colours")
local render = require("pillion.chat.render")
local ui = require("pillion.ui")

local M = {}

---@class pillion.Entry a block as it stands in the buffer
---@field block? pillion.Block nil for the footer
---@field drawing pillion.Drawing
---@field row integer of its first line, from 0
---@field tight? boolean as in its drawing or, if that is empty, in the entry above
---@field gap integer how many blank lines it starts with
---@field lines pillion.Line[] with the gap
---@field texts string[] the same, as plain text
---@field painted integer how many of its lines have their colours

---@type integer?
local buf

---@type pillion.Conversation? the one in the buffer
local shown

---@type pillion.Entry[] one for each block, and last the footer
local entries = {}

---@param line pillion.Line
---@return string
local function text_of(line)
  if type(line) == "string" then
    return line
  end
  local text = ""
  for _, chunk in ipairs(line) do
    text = text .. chunk[1]
  end
  return text
end

---@param block? pillion.Block
---@param drawing pillion.Drawing
---@param above? pillion.Entry
---@return pillion.Entry
local function new_entry(block, drawing, above)
  local row = above and above.row + #above.lines or 0
  local joined = not block or #drawing.lines == 0 or row == 0 or drawing.tight and above.tight
  local tight = drawing.tight or #drawing.lines == 0 and above and above.tight
  local lines, texts = vim.list_extend(joined and {} or { "" }, drawing.lines), {}
  for i, line in ipairs(lines) do
    texts[i] = text_of(line)
  end
  return {
    block = block,
    drawing = drawing,
    tight = tight,
    row = row,
    gap = joined and 0 or 1,
    lines = lines,
    texts = texts,
    painted = 0,
  }
end

---@param first integer a row, from 0
---@param last integer exclusive
---@param texts string[]
local function replace(first, last, texts)
  colours.clear(buf, first, last)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, last, false, texts)
  vim.bo[buf].modifiable = false
end

---@param entry pillion.Entry
---@return boolean
local function has_fold(entry)
  return entry.drawing.folds == true and #entry.drawing.lines > 1
end

---Makes the folds of some entries, closed, in the current window.
---@param first integer
---@param last integer
local function fold(first, last)
  local commands = {}
  for i = first, last do
    local entry = entries[i]
    if has_fold(entry) then
      table.insert(commands, ("%d,%dfold"):format(entry.row + entry.gap + 1, entry.row + #entry.lines))
    end
  end
  if #commands > 0 then
    vim.cmd(table.concat(commands, "\n"))
  end
end

---Puts a new drawing in an entry's place. The transcript's window is the current one.
---@param index integer
---@param drawing pillion.Drawing
local function rewrite(index, drawing)
  local old = entries[index]
  local new = new_entry(old.block, drawing, entries[index - 1])
  local same = 0
  while same < #new.texts and new.texts[same + 1] == old.texts[same + 1] do
    same = same + 1
  end
  entries[index] = new
  if same == #new.texts and same == #old.texts and has_fold(new) == has_fold(old) then
    -- A card's colours may change while its words do not.
    new.painted = drawing.filetype and old.painted or 0
    return
  end
  same = (has_fold(old) or has_fold(new)) and 0 or same
  new.painted = drawing.filetype and math.min(old.painted, same) or 0
  local cursor = vim.fn.line(".")
  replace(new.row + same, new.row + #old.texts, vim.list_slice(new.texts, same + 1))
  for i = index + 1, #entries do
    entries[i].row = entries[i].row + #new.texts - #old.texts
  end
  fold(index, index)
  -- Another button may now be where the cursor is, and must not take an Enter meant for the last.
  if cursor > new.row + same and cursor <= new.row + #old.texts and not drawing.filetype then
    vim.fn.cursor(0, 1)
  end
end

---Adds the blocks that have no entry yet, above the footer.
---@param blocks pillion.Block[]
local function append(blocks)
  local footer, texts = table.remove(entries), {}
  local first = #entries + 1
  for i = first, #blocks do
    entries[i] = new_entry(blocks[i], render.block(blocks[i]), entries[i - 1])
    vim.list_extend(texts, entries[i].texts)
  end
  if #texts > 0 then
    replace(footer.row, footer.row, texts)
  end
  footer.row = footer.row + #texts
  table.insert(entries, footer)
  fold(first, #blocks)
end

---@param count integer how many blocks stay
local function truncate(count)
  local footer, first = entries[#entries], entries[count + 1]
  if first and first ~= footer then
    replace(first.row, footer.row, {})
    footer.row = first.row
    entries = vim.list_slice(entries, 1, count)
    table.insert(entries, footer)
  end
end

---@param line integer from 1
---@return integer index of the entry that has the line
local function index_at(line)
  local low, high = 1, #entries
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if entries[middle].row < line then
      low = middle
    else
      high = middle - 1
    end
  end
  return low
end

---Colours what the current window shows.
local function paint()
  for i = index_at(vim.fn.line("w0")), index_at(vim.fn.line("w$")) do
    local entry = entries[i]
    if not has_fold(entry) or vim.fn.foldclosed(entry.row + #entry.lines) == -1 then
      colours.paint(buf, entry)
    end
  end
end

---@return integer buf
function M.buffer()
  if not buf or not vim.api.nvim_buf_is_loaded(buf) then
    buf, shown = ui.lasting("pillion://chat"), nil
    entries = { new_entry(nil, { lines = { "" } }) }
    vim.bo[buf].undolevels, vim.bo[buf].modifiable = -1, false
    -- A line that starts with a list's marker, or with one of the transcript's, wraps under its text.
    vim.bo[buf].formatlistpat = [=[^\s*\(\d\+[.)]\|[-*+!?›»✓✗●■◆∴▸○│]\) ]=]
    require("pillion.chat.navigate").map_keys(buf)
    vim.bo[buf].filetype = "pillion-chat"
  end
  return buf
end

---Scrolls the current window, which is the transcript's, to the end.
local function to_end()
  vim.cmd("keepjumps normal! G0zb")
  -- In a window without the focus, zb leaves a wrapped first line whole, which pushes the end out of sight.
  local view, info = vim.fn.winsaveview(), vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local excess = vim.api.nvim_win_text_height(0, { start_row = view.topline - 1 }).all - info.height
  if excess > 0 then
    vim.fn.winrestview({ skipcol = excess * (info.width - info.textoff) })
  end
end

---Readies a new window on the buffer.
---@param win integer
function M.attach(win)
  vim.api.nvim_win_call(win, function()
    vim.cmd("normal! zE")
    fold(1, #entries)
    to_end()
  end)
end

---@param win integer
function M.scroll_to_end(win)
  vim.api.nvim_win_call(win, to_end)
end

---Brings the buffer up to date. The window follows the end, unless the user has left it.
---@param win integer
---@param conversation pillion.Conversation
---@param footer pillion.Drawing
function M.draw(win, conversation, footer)
  local focused = vim.api.nvim_get_current_win() == win
  local selecting = focused and vim.fn.mode():find("^[vV\22]") ~= nil
  vim.api.nvim_win_call(win, function()
    local at_end = vim.fn.line(".") == vim.fn.line("$") or not focused and vim.fn.line("w$") == vim.fn.line("$")
    local follows = shown ~= conversation or at_end and not selecting
    truncate(shown == conversation and conversation.kept or 0)
    for index in pairs(conversation.changed) do
      if index < #entries then
        rewrite(index, render.block(conversation.blocks[index]))
      end
    end
    append(conversation.blocks)
    rewrite(#entries, footer)
    shown, conversation.kept, conversation.changed = conversation, #conversation.blocks, {}
    if follows then
      to_end()
    end
    paint()
  end)
end

---Opens a block's fold. If the block is taller than the window, its start is shown.
---@param win integer
---@param block pillion.Block
function M.reveal(win, block)
  local entry = entries[block.index]
  vim.api.nvim_win_call(win, function()
    local first = entry.row + entry.gap + 1
    vim.cmd(("silent! %dfoldopen"):format(first))
    to_end()
    if vim.fn.line("w0") >= first then
      vim.cmd(("keepjumps normal! %dGzt"):format(first))
    end
  end)
end

---@param line integer from 1
---@return pillion.Line
---@return pillion.Entry
function M.at(line)
  local entry = entries[index_at(line)]
  return entry.lines[line - entry.row], entry
end

---Draws a closed fold: its first line, with the subject cut so that the outcome fits.
---@return [string, string][]
function M.foldtext()
  local line = M.at(vim.v.foldstart)
  local chunks = vim.tbl_map(function(chunk)
    return { chunk[1], chunk[2] or "PillionText" }
  end, type(line) == "table" and line or { { line or "" } })
  table.insert(chunks, { " ▸", "PillionDim" })
  local info = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local excess, subject = vim.fn.strdisplaywidth(text_of(chunks)) - info.width + info.textoff, chunks[3]
  if excess > 0 and #chunks > 3 then
    subject[1] = ui.fit(subject[1], math.max(12, vim.fn.strdisplaywidth(subject[1]) - excess))
  end
  return chunks
end

-- Scrolling and opening a fold both bring lines on screen, and only a redraw tells of both.
vim.api.nvim_set_decoration_provider(vim.api.nvim_create_namespace("pillion.transcript"), {
  on_win = function(_, win, drawn)
    if drawn == buf then
      vim.schedule(function()
        if vim.api.nvim_win_is_valid(win) and vim.api.nvim_win_get_buf(win) == buf then
          vim.api.nvim_win_call(win, paint)
        end
      end)
    end
    return false
  end,
})

return M
