-- Shows the oldest approval question in a corner, until it is answered.
local keys = require("pillion.keys")
local state = require("pillion.state")
local ui = require("pillion.ui")

local M = {}

---@type {id: string, win: integer}?
local shown

---@param question table
---@return integer win
local function open(question)
  local lines = vim.split(question.detail, "\n")
  if question.always then
    vim.list_extend(
      lines,
      { "", ("%s approves %s"):format(keys.hint("approve always"), (question.always:gsub("%c", " "))) }
    )
  end
  local buf = ui.scratch()
  ui.set_lines(buf, lines)
  local footer = (" %s approve · %s deny "):format(keys.hint("approve"), keys.hint("deny"))
  local win = vim.api.nvim_open_win(buf, false, {
    relative = "editor",
    anchor = "SE",
    row = vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = math.max(1, math.min(64, vim.o.columns - 2)),
    height = 1,
    style = "minimal",
    border = "rounded",
    title = " pillion: " .. question.title .. "? ",
    footer = footer,
    footer_pos = "right",
  })
  vim.wo[win].wrap, vim.wo[win].foldenable = true, false
  local needed, room = vim.api.nvim_win_text_height(win, {}).all, math.max(1, vim.o.lines - 6)
  if needed > room then
    footer = (" %d more lines: Ctrl-W w to read ·%s"):format(needed - room, footer)
  end
  vim.api.nvim_win_set_config(win, { height = math.min(needed, room), footer = footer, footer_pos = "right" })
  return win
end

function M.draw()
  local question = state.questions[1]
  if shown and vim.api.nvim_win_is_valid(shown.win) then
    local here = vim.api.nvim_win_get_tabpage(shown.win) == vim.api.nvim_get_current_tabpage()
    if here and question and question.id == shown.id then
      return
    end
    vim.api.nvim_win_close(shown.win, true)
  end
  shown = question and { id = question.id, win = open(question) }
end

---Returns the id of the question that the user can see, if there is one.
---@return string?
function M.visible()
  local here = shown
    and vim.api.nvim_win_is_valid(shown.win)
    and vim.api.nvim_win_get_tabpage(shown.win) == vim.api.nvim_get_current_tabpage()
  return here and shown.id or nil
end

vim.api.nvim_create_autocmd("TabEnter", {
  group = vim.api.nvim_create_augroup("pillion.question", {}),
  callback = vim.schedule_wrap(M.draw),
})

return M
