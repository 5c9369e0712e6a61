-- The user's comments on hunks, which wait here to be sent as one refinement.
local state = require("pillion.state")

local M = {}

---@type table<string, string>
local texts = {}

---A revision may give the number to another hunk, so the key has its place too.
---@param item pillion.Item
---@return string
local function key(item)
  return table.concat({ item.proposal.id, item.hunk.number, item.file.path, table.concat(item.hunk.old, "\n") }, "\n")
end

---@param item pillion.Item
---@return string?
function M.get(item)
  return next(texts) and texts[key(item)]
end

---@param item pillion.Item
---@param text string empty removes the comment
function M.set(item, text)
  texts[key(item)] = text ~= "" and text or nil
end

---Returns the comments on a proposal's pending hunks, as pillion.refine takes them.
---@param id string
---@return {hunk: integer, text: string}[] comments
---@return fun() forget removes them
function M.of(id)
  local comments, keys = {}, {}
  for _, item in ipairs(state.pending()) do
    if item.proposal.id == id and M.get(item) then
      table.insert(comments, { hunk = item.hunk.number, text = M.get(item) })
      table.insert(keys, key(item))
    end
  end
  return comments, function()
    for _, sent in ipairs(keys) do
      texts[sent] = nil
    end
  end
end

return M
