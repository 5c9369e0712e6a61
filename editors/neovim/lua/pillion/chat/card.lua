-- A proposal in the transcript. While the server's state has the proposal, the
-- card is drawn from that, with buttons; after that, from its events.
local actions = require("pillion.actions")
local render = require("pillion.chat.render")
local state = require("pillion.state")
local ui = require("pillion.ui")
local words = require("pillion.words")

local M = {}

local MAX_FILES = 12

---@param hunks integer
---@param files integer
---@param states table<integer, string> of the hunks
---@return pillion.Line
local function tally(hunks, files, states)
  local counts = {}
  for _, name in pairs(states) do
    counts[name] = (counts[name] or 0) + 1
  end
  local text = ("  %s in %s"):format(words.count(hunks, "hunk"), words.count(files, "file"))
  for _, name in ipairs({ "accepted", "rejected", "conflict" }) do
    if counts[name] then
      text = ("%s · %d %s"):format(text, counts[name], name == "conflict" and "in conflict" or name)
    end
  end
  return { { text, "PillionDim" } }
end

---@param proposal table
---@param file table
---@return pillion.Line
local function file_line(proposal, file)
  local added, removed = 0, 0
  for _, hunk in ipairs(file.hunks) do
    added, removed = added + #hunk.new, removed + #hunk.old
  end
  local go = {
    title = file.path,
    run = function()
      require("pillion.hunks").visit_file(proposal.id, file.path)
    end,
  }
  local what = file.newPath and " → " .. file.newPath or file.kind ~= "edit" and " " .. file.kind or ""
  return {
    { "  " },
    { render.one_line(file.path), "PillionLink", action = go },
    { render.one_line(what), "PillionDim" },
    { added > 0 and " +" .. added or "", "PillionGood" },
    { removed > 0 and " -" .. removed or "", "PillionBad" },
  }
end

---@param lines pillion.Line[]
---@param proposal table
local function add_live(lines, proposal)
  local states = {}
  for _, file in ipairs(proposal.files) do
    for _, hunk in ipairs(file.hunks) do
      table.insert(states, hunk.state)
    end
  end
  table.insert(lines, tally(#states, #proposal.files, states))
  for i = 1, math.min(#proposal.files, MAX_FILES) do
    table.insert(lines, file_line(proposal, proposal.files[i]))
  end
  if #proposal.files > MAX_FILES then
    render.indented(lines, ("and %d more"):format(#proposal.files - MAX_FILES), "PillionDim")
  end
  for _, note in ipairs(proposal.notes) do
    render.indented(lines, note.text, ui.tones[note.tone])
  end
  render.add_buttons(lines, actions.pictures_of(proposal))
  local buttons = actions.of(proposal.actions)
  if proposal.state == "pending" then
    table.insert(buttons, 1, actions.command("Review", "review", { proposal = proposal.id }))
  end
  render.add_buttons(lines, buttons)
end

---@param lines pillion.Line[]
---@param block pillion.Block
local function add_past(lines, block)
  local event = block.event
  local paths = words.list(event.paths)
  table.insert(lines, tally(event.hunks, #paths, block.decisions))
  render.indented(lines, table.concat(vim.list_slice(paths, 1, MAX_FILES), ", "), "PillionDim")
  if event.incomplete then
    render.indented(lines, "Incomplete: " .. event.incomplete, "PillionBad")
  end
  if event.diagnostics then
    local mark, finding = render.finding(event.diagnostics)
    render.indented(lines, "Diagnostics: " .. finding, mark[2])
  end
  if event.check then
    local group = event.check.outcome == "passed" and "PillionGood" or "PillionBad"
    render.indented(lines, ("Check %s: %s"):format(event.check.outcome, event.check.command), group)
  end
end

---@param block pillion.Block
---@return pillion.Drawing
function M.draw(block)
  local title = "◆ " .. render.one_line(block.event.summary)
  if block.hidden then
    return { lines = {} }
  elseif block.title_only then
    return { lines = { { { title, "PillionDim" } } } }
  elseif block.revised then
    return { lines = { { { title .. " · revised below", "PillionDim" } } } }
  end
  local lines, proposal = { { { title, "PillionTitle" } } }, state.proposal(block.event.proposal)
  if proposal and proposal.revision >= block.event.revision then
    add_live(lines, proposal)
  elseif block.event.hunks then
    add_past(lines, block)
  end
  return { lines = lines }
end

return M
