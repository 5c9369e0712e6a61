-- The chat's two windows: the transcript, and the prompt below it. They open
-- and close together, and never take the focus unasked.
local M = {}

local WIDE = 120 -- the columns from which the chat is beside the code, and not below it
local MIN_PROMPT_HEIGHT, MAX_PROMPT_HEIGHT = 3, 10 -- with its bar

---@type {transcript: integer, prompt: integer, beside: boolean}?
local windows

---@return {transcript: integer, prompt: integer}? windows nil unless the chat is in this tab
function M.windows()
  local here = windows
    and vim.api.nvim_win_is_valid(windows.transcript)
    and vim.api.nvim_win_is_valid(windows.prompt)
    and vim.api.nvim_win_get_tabpage(windows.transcript) == vim.api.nvim_get_current_tabpage()
  return here and windows or nil
end

---@param win integer
---@return boolean
local function is_ours(win)
  return windows ~= nil and (win == windows.transcript or win == windows.prompt)
end

---@return boolean
function M.has_focus()
  return is_ours(vim.api.nvim_get_current_win())
end

---@return integer[] windows of this tab that are neither the chat's nor floating
local function other_windows()
  return vim.tbl_filter(function(win)
    return not is_ours(win) and vim.api.nvim_win_get_config(win).relative == ""
  end, vim.api.nvim_tabpage_list_wins(0))
end

---@type integer? the last window that was left for the chat or a floating one
local last_code_window

---Returns the window that the user works in, or did before entering the chat.
---@return integer?
function M.code_window()
  local others = other_windows()
  for _, win in ipairs({ vim.api.nvim_get_current_win(), last_code_window }) do
    if vim.list_contains(others, win) then
      return win
    end
  end
  return others[1]
end

---Opens a window on the buffer that was used last, for when only the chat is left.
local function open_code_window()
  local listed = vim.fn.getbufinfo({ buflisted = 1 })
  table.sort(listed, function(a, b)
    return a.lastused > b.lastused
  end)
  local buf = listed[1] and listed[1].bufnr or vim.api.nvim_create_buf(true, false)
  vim.api.nvim_open_win(buf, true, { win = -1, split = "left" })
end

---Moves the focus out of the chat, to where a file can be shown.
function M.leave()
  if not M.has_focus() then
    return
  end
  vim.cmd.stopinsert()
  local win = M.code_window()
  if win then
    vim.api.nvim_set_current_win(win)
  else
    open_code_window()
  end
end

function M.close()
  if M.windows() and #other_windows() == 0 then
    open_code_window() -- the last window cannot close
  end
  M.leave()
  local closing = windows
  windows = nil
  for _, win in ipairs(closing and { closing.prompt, closing.transcript } or {}) do
    pcall(vim.api.nvim_win_close, win, true) -- it may have closed already
  end
  require("pillion.question").draw()
end

---@param win integer
---@param own table<string, any> options beside those that both windows have
local function set_options(win, own)
  local shared = {
    wrap = true,
    linebreak = true,
    breakindent = true,
    number = false,
    relativenumber = false,
    signcolumn = "no",
    foldcolumn = "0",
    statuscolumn = " ",
    colorcolumn = "",
    cursorline = false,
    list = false,
    spell = false,
    diff = false,
    scrollbind = false,
    cursorbind = false,
    scrolloff = 0,
    foldmethod = "manual",
    fillchars = "eob: ,fold: ,lastline: ",
    winfixbuf = true,
    winfixwidth = true,
  }
  for name, value in pairs(vim.tbl_extend("force", shared, own)) do
    vim.wo[win][0][name] = value
  end
end

---Opens the chat in this tab, if it is not there.
function M.open()
  if M.windows() or vim.fn.getcmdwintype() ~= "" then
    return
  end
  M.close()
  local transcript, beside = require("pillion.chat.transcript"), vim.o.columns >= WIDE
  local place = beside and { win = -1, split = "right", width = math.min(90, math.floor(vim.o.columns * 0.4)) }
    or { win = -1, split = "below", height = math.floor(vim.o.lines / 2) - MIN_PROMPT_HEIGHT }
  local top = vim.api.nvim_open_win(transcript.buffer(), false, place)
  set_options(top, {
    smoothscroll = true,
    breakindentopt = "list:-1",
    conceallevel = 2,
    concealcursor = "nc",
    foldenable = true,
    foldlevel = 0,
    foldminlines = 1,
    foldtext = "v:lua.require'pillion.chat.transcript'.foldtext()",
    winhighlight = "Folded:PillionText,StatusLine:WinSeparator,StatusLineNC:WinSeparator",
    fillchars = "eob: ,fold: ,lastline: ,stl:─,stlnc:─",
    statusline = "%=",
    winfixheight = not beside,
  })
  local prompt = require("pillion.chat.composer").buffer()
  local bottom = vim.api.nvim_open_win(prompt, false, { win = top, split = "below", height = MIN_PROMPT_HEIGHT })
  set_options(bottom, {
    winfixheight = true,
    winhighlight = "WinBar:PillionText,WinBarNC:PillionText",
    statusline = " pillion%=Enter sends · Ctrl-J new line ",
  })
  windows = { transcript = top, prompt = bottom, beside = beside }
  transcript.attach(top)
  require("pillion.question").draw()
end

---Makes the prompt as tall as its text.
function M.fit_prompt()
  if M.windows() then
    local needed = vim.api.nvim_win_text_height(windows.prompt, {}).all + 1
    local height = math.max(MIN_PROMPT_HEIGHT, math.min(needed, MAX_PROMPT_HEIGHT, math.floor(vim.o.lines / 4)))
    if height ~= vim.api.nvim_win_get_height(windows.prompt) then
      -- The room comes from the transcript, and not from the code.
      local both = vim.api.nvim_win_get_height(windows.transcript) + vim.api.nvim_win_get_height(windows.prompt)
      vim.api.nvim_win_set_height(windows.transcript, both - height)
      vim.api.nvim_win_set_height(windows.prompt, height)
    end
    if needed <= height and vim.fn.line("w0", windows.prompt) > 1 then -- it scrolled before it grew
      vim.api.nvim_win_call(windows.prompt, function()
        vim.fn.winrestview({ topline = 1 })
      end)
    end
  end
end

---Opens the chat, and starts Insert mode at the end of its prompt.
function M.focus_prompt()
  require("pillion.chat.history").show()
  if not M.windows() then
    return
  end
  vim.api.nvim_set_current_win(windows.prompt)
  vim.fn.cursor(vim.fn.line("$"), vim.v.maxcol)
  vim.cmd.startinsert({ bang = true })
end

---Maps the keys that work in both windows.
---@param buf integer
function M.map_shared_keys(buf)
  local function map(lhs, description, run)
    vim.keymap.set("n", lhs, run, { buffer = buf, desc = "pillion: " .. description })
  end
  for _, key in ipairs({ "<Esc>", "<C-c>" }) do
    map(key, "stop the turn", function()
      require("pillion.chat.ask").stop()
    end)
  end
  map("<C-n>", "new conversation", "<Cmd>Pillion new<CR>")
  map("g?", "help", "<Cmd>help pillion-chat<CR>")
end

local group = vim.api.nvim_create_augroup("pillion.panel", {})

---@param event string
---@param callback fun(event: table)
local function on(event, callback)
  vim.api.nvim_create_autocmd(event, { group = group, callback = callback })
end

on("WinLeave", function()
  local win = vim.api.nvim_get_current_win()
  if vim.list_contains(other_windows(), win) then
    last_code_window = win
  end
end)

on("WinClosed", function(event)
  local before, was_ours = windows, is_ours(tonumber(event.match))
  vim.schedule(function()
    if was_ours and windows == before then
      M.close()
    elseif M.windows() and #other_windows() == 0 then -- as after :bdelete
      M.close()
      require("pillion.chat.history").show()
    end
  end)
end)

-- :quit in the last window of code quits, as it would without the chat.
on("QuitPre", function()
  if M.windows() and vim.deep_equal(other_windows(), { vim.api.nvim_get_current_win() }) then
    M.close()
  end
end)

on("VimResized", function()
  if M.windows() and windows.beside ~= (vim.o.columns >= WIDE) and vim.fn.getcmdwintype() == "" then
    local current = vim.api.nvim_get_current_win()
    local focused = current == windows.prompt and "prompt" or current == windows.transcript and "transcript"
    local old = windows
    windows = nil
    M.open()
    if focused then -- without leaving Insert mode
      local cursor = vim.api.nvim_win_get_cursor(current)
      vim.api.nvim_set_current_win(windows[focused])
      vim.api.nvim_win_set_cursor(0, cursor)
    end
    vim.api.nvim_win_close(old.prompt, true)
    vim.api.nvim_win_close(old.transcript, true)
  end
  if M.windows() and windows.beside then
    vim.api.nvim_win_set_width(windows.transcript, math.min(90, math.floor(vim.o.columns * 0.4)))
  end
  require("pillion.chat").redraw()
end)

return M
