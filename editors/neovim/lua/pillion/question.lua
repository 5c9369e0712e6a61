-- Shows the oldest approval question until it is answered: at the end of the
-- chat if that is open, and else in a corner.
local keys = require("pillion.keys")
local state = require("pillion.state")
local ui = require("pillion.ui")

local M = {}

-- A second answer so soon is the same key pressed twice, and not one to the next question.
local REPEAT_MILLISECONDS = 400

---@type {id: string, win: integer, corner: pillion.Corner}?
local shown

---@type {id: string, time: integer}? the last answer
local answered

---@alias pillion.Corner {row: integer, col: integer, width: integer} the lower right one of the question's window

---@return pillion.Corner
local function corner()
  local chat = package.loaded["pillion.chat"] and require("pillion.chat.panel").windows()
  if not chat then
    return { row = vim.o.lines - vim.o.cmdheight - 1, col = vim.o.columns, width = math.min(64, vim.o.columns - 2) }
  end
  local row, col = unpack(vim.api.nvim_win_get_position(chat.transcript))
  local width = vim.api.nvim_win_get_width(chat.transcript)
  return { row = row + vim.api.nvim_win_get_height(chat.transcript), col = col + width, width = width - 2 }
end

---@param question table
---@param at pillion.Corner
---@return integer win
local function open(question, at)
  local lines = vim.split(question.detail, "\n")
  if question.always then
    vim.list_extend(
      lines,
      { "", ("%s approves %s"):format(keys.hint("approve always"), (question.always:gsub("%c", " "))) }
    )
  end
  local buf = ui.scratch()
  ui.set_lines(buf, lines)
  local footer = (" %s approve · %s deny · %s say why "):format(
    keys.hint("approve"),
    keys.hint("deny"),
    keys.hint("deny why")
  )
  local win = vim.api.nvim_open_win(buf, false, {
    relative = "editor",
    anchor = "SE",
    row = at.row,
    col = at.col,
    width = math.max(1, at.width),
    height = 1,
    style = "minimal",
    border = "rounded",
    title = " pillion: " .. question.title .. "? ",
    footer = footer,
    footer_pos = "right",
  })
  vim.wo[win].wrap, vim.wo[win].linebreak, vim.wo[win].foldenable = true, true, false
  local needed, room = vim.api.nvim_win_text_height(win, {}).all, math.max(1, at.row - 4)
  if needed > room then
    footer = (" %d more lines: Ctrl-W w to read ·%s"):format(needed - room, footer)
  end
  vim.api.nvim_win_set_config(win, { height = math.min(needed, room), footer = footer, footer_pos = "right" })
  return win
end

function M.draw()
  local question = state.questions[1]
  local at = question and corner()
  if shown and vim.api.nvim_win_is_valid(shown.win) then
    local here = vim.api.nvim_win_get_tabpage(shown.win) == vim.api.nvim_get_current_tabpage()
    if here and question and question.id == shown.id and vim.deep_equal(at, shown.corner) then
      return
    end
    vim.api.nvim_win_close(shown.win, true)
  end
  shown = question and { id = question.id, win = open(question, at), corner = at }
end

---@return boolean
local function is_visible()
  return shown ~= nil
    and vim.api.nvim_win_is_valid(shown.win)
    and vim.api.nvim_win_get_tabpage(shown.win) == vim.api.nvim_get_current_tabpage()
end

---@return integer lines that the question's window covers, with its border
function M.height()
  return is_visible() and vim.api.nvim_win_get_height(shown.win) + 2 or 0
end

---Returns the id of the question that a key answers. That is only one that the
---user has had on screen; otherwise they are told why there is none.
---@return string?
function M.to_answer()
  if #state.questions == 0 then
    return ui.say("no question is waiting")
  end
  local now = vim.uv.now()
  local too_soon = answered and shown and answered.id ~= shown.id and now - answered.time < REPEAT_MILLISECONDS
  if too_soon or not is_visible() then -- its window may have been closed, as by :only
    M.draw()
    return ui.say("read the question, then answer again")
  end
  answered = { id = shown.id, time = now }
  return shown.id
end

vim.api.nvim_create_autocmd({ "TabEnter", "VimResized", "WinResized" }, {
  group = vim.api.nvim_create_augroup("pillion.question", {}),
  callback = vim.schedule_wrap(function()
    if shown and vim.fn.getcmdwintype() == "" then
      M.draw()
    end
  end),
})

return M
