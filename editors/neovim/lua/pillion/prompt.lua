-- The prompt box: an ordinary buffer, so motions, registers and paste work.
local ui = require("pillion.ui")

local M = {}

---@param title string
---@param submit fun(text: string) called in the window that opened the box
---@param draft? string the text to start with; with one, an empty text is sent too
function M.open(title, submit, draft)
  local from = vim.api.nvim_get_current_win()
  local buf = ui.scratch()
  local width = math.max(1, math.min(76, vim.o.columns - 4))
  local win = vim.api.nvim_open_win(buf, true, {
    relative = "editor",
    row = math.floor(vim.o.lines / 3),
    col = math.floor((vim.o.columns - width - 2) / 2),
    width = width,
    height = 3,
    style = "minimal",
    border = "rounded",
    title = " " .. ui.fit(title, width - 2) .. " ",
    footer = " Enter send · Ctrl-J new line · Esc Esc close ",
    footer_pos = "right",
  })
  vim.wo[win].wrap, vim.wo[win].linebreak = true, true
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, vim.split(draft or "", "\n"))

  local function close()
    vim.api.nvim_win_close(win, true)
    if vim.api.nvim_win_is_valid(from) then
      vim.api.nvim_set_current_win(from)
    end
  end
  local function send()
    local text = vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false), "\n"))
    close()
    if text ~= "" or draft then
      submit(text)
    end
  end
  local options = { buffer = buf, nowait = true }
  vim.keymap.set("n", "<CR>", send, options)
  vim.keymap.set("n", "<Esc>", close, options)
  -- Insert mode ends first, or the cursor would step left in the user's window.
  vim.keymap.set("n", "<Plug>(pillion-send)", send, options)
  require("pillion.completion").attach(buf, "<Esc><Plug>(pillion-send)", false)
  vim.bo[buf].filetype = "pillion-prompt"
  vim.fn.cursor(vim.fn.line("$"), 1)
  vim.cmd.startinsert({ bang = true })
end

return M
