-- Small pieces of interface. None takes the focus unasked, since the user may
-- be typing.
local M = {}

---The highlight group for each tone of a proposal's notes.
M.tones = { good = "PillionGood", doubtful = "PillionWarning", bad = "PillionBad", detail = "PillionDim" }

---Returns text as one line of at most width cells.
---@param text string
---@param width integer
---@return string
function M.fit(text, width)
  text = text:gsub("%c+", " ")
  if vim.fn.strdisplaywidth(text) <= width then
    return text
  end
  text = vim.fn.strcharpart(text, 0, width - 1)
  while text ~= "" and vim.fn.strdisplaywidth(text) >= width do
    text = vim.fn.strcharpart(text, 0, vim.fn.strchars(text) - 1)
  end
  return text .. "…"
end

---@type {text: string, level?: integer}[]
local unsaid = {}

local function flush()
  -- A message would wipe out a half-typed command, or a list of choices.
  if vim.fn.mode():find("^[cr]") then
    return vim.defer_fn(flush, 100)
  end
  while #unsaid > 0 do
    local said = table.remove(unsaid, 1)
    local message = vim.startswith(said.text, "pillion") and said.text or "pillion: " .. said.text
    local line = M.fit(message, vim.v.echospace - 1)
    if said.level and (line ~= message or vim.bo.filetype == "pillion-prompt") then
      require("pillion.chat").show_trouble(said.text)
    end
    -- In Insert mode "-- INSERT --" covers a message at once.
    if package.loaded["pillion.chat"] and vim.fn.mode() == "i" and not said.level then
      require("pillion.chat").show_notice(said.text)
    end
    vim.cmd.redraw()
    -- Neovim raises an ERROR as an exception inside a command.
    vim.notify(line, said.level and vim.log.levels.WARN)
  end
end

---Shows one line. A longer message would raise the hit-enter prompt, which
---holds up the server's requests, so a long warning also opens in the chat.
---@param text string
---@param level? integer
function M.say(text, level)
  table.insert(unsaid, { text = text, level = level })
  flush()
end

---@param text string
function M.warn(text)
  M.say(text, vim.log.levels.WARN)
end

---@param buf integer
---@param lines string[]
function M.set_lines(buf, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  vim.bo[buf].modifiable = false
end

---Makes a buffer with no file, which goes when its window closes. Text in it
---comes from a model or the web, so it cannot set options by a modeline.
---@param name? string
---@return integer buf
function M.scratch(name)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden, vim.bo[buf].modeline = "wipe", false
  if name then
    vim.api.nvim_buf_set_name(buf, name)
  end
  return buf
end

---Makes a buffer with no file, which stays when its window closes.
---@param name string
---@return integer buf
function M.lasting(name)
  -- :bdelete and a restored session both leave an empty buffer of that name.
  local leftover = vim.fn.bufnr("^" .. name .. "$")
  if leftover ~= -1 then
    vim.api.nvim_buf_delete(leftover, { force = true })
  end
  local buf = M.scratch(name)
  vim.bo[buf].bufhidden = "hide"
  return buf
end

---Returns text in the form that a 'winbar' shows as it is.
---@param text string
---@return string
function M.literal(text)
  return (text:gsub("%c+", " "):gsub("%%", "%%%%"))
end

---@param win integer
---@param format string
function M.set_winbar(win, format)
  if vim.wo[win].winbar ~= format then -- setting it redraws the window
    vim.wo[win][0].winbar = format
  end
end

---Calls back with the item that the user picks, if they pick one.
---@generic T
---@param items T[]
---@param prompt string
---@param label fun(item: T): string
---@param chosen fun(item: T)
function M.select(items, prompt, label, chosen)
  local function format_item(item)
    return M.fit(label(item), vim.o.columns - 8)
  end
  vim.ui.select(items, { prompt = prompt, format_item = format_item, kind = "pillion" }, function(item)
    if item then
      chosen(item)
    end
  end)
end

---Calls back with the only item, or with the one that the user picks.
---@generic T
---@param items T[]
---@param prompt string
---@param label fun(item: T): string
---@param chosen fun(item: T)
function M.choose(items, prompt, label, chosen)
  if #items == 1 then
    return chosen(items[1])
  end
  M.select(items, prompt, label, chosen)
end

return M
