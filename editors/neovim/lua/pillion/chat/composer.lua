-- The chat's prompt: an ordinary buffer, whose text stays until it is sent.
local panel = require("pillion.chat.panel")
local ui = require("pillion.ui")

local M = {}

local namespace = vim.api.nvim_create_namespace("pillion.composer")

---@type integer?
local buf

---@type pillion.Block? the message that the next one replaces
M.replaces = nil

---@return string
function M.text()
  return table.concat(vim.api.nvim_buf_get_lines(M.buffer(), 0, -1, false), "\n")
end

---@param text string
function M.set(text)
  vim.api.nvim_buf_set_lines(M.buffer(), 0, -1, false, vim.split(text, "\n"))
  local windows = panel.windows()
  if windows then
    vim.api.nvim_win_set_cursor(windows.prompt, { vim.api.nvim_buf_line_count(buf), #text:match("[^\n]*$") })
  end
  M.draw()
end

---@param text string
function M.append(text)
  local before = M.text()
  M.set(before .. (before:find("%S$") and " " or "") .. text)
end

---Puts a message back, above whatever has been typed since.
---@param text string
function M.put_back(text)
  local typed = M.text()
  M.set(typed == "" and text or text .. "\n" .. typed)
end

---Draws the bar of what goes along, and a hint in an empty prompt.
function M.draw()
  local windows = panel.windows()
  if not windows then
    return
  end
  local names = require("pillion.chat.context").names()
  local bar = #names > 0 and " + " .. table.concat(names, ", ") or " "
  local editing = M.replaces and "%#PillionWarning# Replaces your last message · Esc cancels" or ""
  ui.set_winbar(windows.prompt, editing .. "%#PillionDim#%<" .. ui.literal(bar) .. "%=")
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  if M.text() == "" then
    local hint = require("pillion.chat").running_job() and "Steer it…" or "Ask…  @ files  / commands"
    vim.api.nvim_buf_set_extmark(
      buf,
      namespace,
      0,
      0,
      { virt_text = { { hint, "PillionDim" } }, virt_text_pos = "overlay" }
    )
  end
  panel.fit_prompt()
end

local function send()
  local text = vim.trim(M.text())
  if text == "" then
    return
  end
  M.set("")
  if vim.startswith(text, "/") then
    require("pillion.chat.slash").run(text)
  else
    require("pillion.chat.ask").send(text)
  end
end

---@return integer buf
function M.buffer()
  if buf and vim.api.nvim_buf_is_loaded(buf) then
    return buf
  end
  buf = ui.lasting("pillion://prompt")
  vim.keymap.set({ "n", "i" }, "<Plug>(pillion-send)", send, { buffer = buf })
  vim.keymap.set("n", "<CR>", send, { buffer = buf, desc = "pillion: send" })
  vim.keymap.set("n", "q", panel.close, { buffer = buf, nowait = true, desc = "pillion: close the chat" })
  require("pillion.completion").attach(buf, "<Plug>(pillion-send)", true)
  panel.map_shared_keys(buf)
  vim.api.nvim_create_autocmd({ "TextChanged", "TextChangedI", "TextChangedP", "BufEnter" }, {
    buffer = buf,
    callback = M.draw,
  })
  vim.bo[buf].filetype = "pillion-prompt"
  return buf
end

return M
