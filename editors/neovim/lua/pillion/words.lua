-- Wording that several parts share.
local M = {}

---@param n integer
---@param noun string
---@return string
function M.count(n, noun)
  return ("%d %s%s"):format(n, noun, n == 1 and "" or "s")
end

---@param seconds number
---@return string
function M.duration(seconds)
  if seconds >= 60 then
    return ("%dm %ds"):format(seconds / 60, seconds % 60)
  end
  return (seconds >= 10 and "%.0fs" or "%.1fs"):format(seconds)
end

---@param n integer
---@return string
function M.tokens(n)
  if n >= 1e6 then
    return ("%.3gM"):format(n / 1e6)
  end
  return n >= 1000 and ("%.0fk"):format(n / 1000) or tostring(n)
end

---Splits text from a model, a page or a command into lines, without terminal
---codes. Of a line that was redrawn, as by a progress bar, the last form stays.
---@param text string
---@return string[]
function M.lines(text)
  if text:find("[%z\r\27]") then
    text = text:gsub("\27%[[0-?]*[ -/]*[@-~]", ""):gsub("\27%][^\a\27\n]*[\a\27]\\?", ""):gsub("%z", "")
    text = text:gsub("\r+\n", "\n"):gsub("\r+$", ""):gsub("[^\r\n]*[\r\n]?", function(piece)
      return piece:sub(-1) == "\r" and "" or piece
    end)
  end
  local lines = {}
  for line in (text .. "\n"):gmatch("([^\n]*)\n") do
    lines[#lines + 1] = line
  end
  return lines
end

---Returns a list from the server, where JSON's null stands for an empty one.
---@param value any
---@return table
function M.list(value)
  return type(value) == "table" and value or {}
end

return M
