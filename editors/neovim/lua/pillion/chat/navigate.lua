-- The transcript's keys.
local actions = require("pillion.actions")
local panel = require("pillion.chat.panel")
local transcript = require("pillion.chat.transcript")

local M = {}

---@param number integer a line, from 1
---@return {from: integer, to: integer, action: pillion.Action}[]
local function buttons_on(number)
  local line, buttons, from = transcript.at(number), {}, 1
  for _, chunk in ipairs(type(line) == "table" and line or {}) do
    if chunk.action then
      table.insert(buttons, { from = from, to = from + #chunk[1] - 1, action = chunk.action })
    end
    from = from + #chunk[1]
  end
  return buttons
end

---@return boolean pressed
local function press_button()
  local column, offered = vim.fn.col("."), {}
  for _, button in ipairs(buttons_on(vim.fn.line("."))) do
    if button.from <= column and column <= button.to then
      button.action.run()
      return true
    end
    table.insert(offered, button.action)
  end
  if #offered > 0 then
    actions.pick(offered, "Do what?")
  end
  return #offered > 0
end

---Opens the file that is named under the cursor, at the line that follows its name.
---@return boolean opened
local function open_file()
  local name = vim.fn.expand("<cfile>"):gsub("^@", ""):gsub("%.$", "")
  local path = vim.fs.joinpath(require("pillion.chat").conversation.root or vim.fn.getcwd(), name)
  if vim.fn.filereadable(path) == 0 then
    return false
  end
  local line = tonumber(vim.fn.expand("<cWORD>"):match(vim.pesc(name) .. ":(%d+)"))
  panel.leave()
  vim.cmd("hide edit " .. vim.fn.fnameescape(path))
  vim.fn.cursor(line or 0, line and 1 or 0)
  return true
end

---Reads the page whose address is under the cursor, or else first on its line.
---@return boolean found
local function read_page()
  local pattern = 'https?://[^%s<>"`]+'
  local url = vim.fn.expand("<cWORD>"):match(pattern) or vim.api.nvim_get_current_line():match(pattern)
  if url then
    url = url:gsub("[.,;:]+$", "")
    -- A closing bracket is Markdown's, unless the address opened one.
    url = url:match("^[^()]*%b()[^()]*") or url:match("^[^)]*")
    require("pillion.chat.ask").look_up("fetch", { url = url })
  end
  return url ~= nil
end

local function enter()
  local line = vim.fn.line(".")
  local _, entry = transcript.at(line)
  local in_fold = vim.fn.foldlevel(line) > 0
  local on_heading = in_fold and (vim.fn.foldclosed(line) ~= -1 or line == entry.row + entry.gap + 1)
  local handled = not on_heading and (press_button() or open_file() or read_page())
  if in_fold and not handled then
    vim.cmd("normal! za")
  end
end

---Goes to the next or previous button, link or fold.
---@param step 1|-1
local function to_button(step)
  local start, column = vim.fn.line("."), vim.fn.col(".")
  for line = start, step == 1 and vim.fn.line("$") or 1, step do
    local buttons = vim.iter(buttons_on(line))
    local button = (step == 1 and buttons or buttons:rev()):find(function(candidate)
      return line ~= start or (candidate.from - column) * step > 0
    end)
    if button or line ~= start and vim.fn.foldclosed(line) == line then
      return vim.fn.cursor(line, button and button.from or 1)
    end
  end
end

---Goes to the next or previous message of the user's.
---@param step 1|-1
local function to_message(step)
  for line = vim.fn.line(".") + step, step == 1 and vim.fn.line("$") or 1, step do
    local _, entry = transcript.at(line)
    if entry.block and entry.block.kind == "message" and line == entry.row + entry.gap + 1 then
      return vim.cmd(("normal! %dGzt"):format(line))
    end
  end
end

---@param buf integer
function M.map_keys(buf)
  local function map(lhs, description, run, argument)
    vim.keymap.set("n", lhs, function()
      run(argument)
    end, { buffer = buf, nowait = true, desc = "pillion: " .. description })
  end
  map("<CR>", "press a button, follow a link, or open a fold", enter)
  map("<2-LeftMouse>", "press a button, follow a link, or open a fold", enter)
  map("<Tab>", "next button", to_button, 1)
  map("<S-Tab>", "previous button", to_button, -1)
  map("]]", "next message", to_message, 1)
  map("[[", "previous message", to_message, -1)
  map("q", "close the chat", panel.close)
  for _, key in ipairs({ "i", "a", "I", "A", "o" }) do
    map(key, "write a message", panel.focus_prompt)
  end
  panel.map_shared_keys(buf)
end

return M
