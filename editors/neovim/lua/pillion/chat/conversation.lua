-- A conversation's events, gathered into the blocks that the transcript draws.
-- It touches no buffer. docs/lsp.md describes the events.
local words = require("pillion.words")

---@class pillion.Block
---@field kind string the name of its function in chat/render.lua
---@field index integer its place in the conversation
---@field [string] any

---@class pillion.Conversation
---@field session? string nil until the server has named one
---@field root? string the repository in which it was opened
---@field starts_afresh? boolean it stands for a new one, and not for the latest, while it has no session
---@field in_full? boolean the user has asked for every turn, however many there are
---@field rewinds integer how often turns have been taken back
---@field seq integer of the latest event
---@field blocks pillion.Block[]
---@field changed table<integer, boolean> the blocks to draw again, by index
---@field kept integer how many blocks have not been dropped since the last drawing
---@field turns pillion.Block[] the message that opened each turn
---@field tools table<string, pillion.Block> the calls that are running
---@field cards table<string, pillion.Block> each proposal's latest
---@field queued {job: string, prompt: string}[]
---@field ending? table the last turnEnded, unless a turn is open
---@field status? string
---@field model? string
---@field usage? table the last usage event
---@field cost? number in dollars; nil once a reply has no price, since a part of the sum would understate it
---@field private turn_card? pillion.Block the last proposal of the open turn
---@field private todos? pillion.Block this turn's plan
---@field private answer? {first: integer, text: string} the reply that is streaming
local Conversation = {}
Conversation.__index = Conversation

-- How much of a running command's output is kept. Its end has the rest.
local LIVE_OUTPUT_BYTES = 2000

---@param session? string
---@return pillion.Conversation
function Conversation.new(session)
  local empty = { blocks = {}, changed = {}, turns = {}, tools = {}, cards = {}, queued = {} }
  return setmetatable(
    vim.tbl_extend("error", empty, { session = session, seq = 0, rewinds = 0, kept = 0, cost = 0 }),
    Conversation
  )
end

---@param block pillion.Block
function Conversation:touch(block)
  self.changed[block.index] = true
end

---Ends the thought that is streaming, if there is one.
function Conversation:end_thought()
  local last = self.blocks[#self.blocks]
  if last and last.thinking then
    last.thinking = false
    self:touch(last)
  end
end

---@param kind string
---@param block table
---@return pillion.Block
function Conversation:add(kind, block)
  self:end_thought()
  if kind ~= "prose" and kind ~= "code" and kind ~= "reasoning" then
    self.answer = nil
  end
  block.kind, block.index = kind, #self.blocks + 1
  self.blocks[block.index] = block
  return block
end

---Drops a block and all after it.
---@param index integer
function Conversation:drop_from(index)
  for i = #self.blocks, index, -1 do
    self.blocks[i], self.changed[i] = nil, nil
  end
  self.kept = math.min(self.kept, index - 1)
end

---Ends the last line of an answer's block. Each paragraph and each piece of code
---is a block of its own, so the cost of a word does not grow with the answer.
---@param block pillion.Block
---@return pillion.Block block that the next line belongs to
function Conversation:end_line(block)
  local line = block.lines[#block.lines]
  local fence, info = line:match("^%s*(```+)([^`]*)$")
  if not fence then
    fence, info = line:match("^%s*(~~~+)(.*)$")
  end
  if block.kind == "prose" and fence then
    table.remove(block.lines)
    return self:add("code", { lines = { line, "" }, fence = fence, language = info:match("[%w_+#-]+") or "" })
  end
  local closes_code = fence and vim.startswith(fence, block.fence) and not info:find("%S")
  if closes_code or block.kind == "prose" and not line:find("%S") then
    return self:add("prose", { lines = { "" } })
  end
  table.insert(block.lines, "")
  return block
end

---@param text string the next piece of an answer
function Conversation:write(text)
  self.answer = self.answer or { first = #self.blocks + 1, text = "" }
  self.answer.text = self.answer.text .. text
  local block = self.blocks[#self.blocks]
  if not block or not block.lines or block.index < self.answer.first then
    block = self:add("prose", { lines = { "" } })
  end
  self:touch(block)
  for piece, newline in text:gsub("[%z\r]", ""):gmatch("([^\n]*)(\n?)") do
    block.lines[#block.lines] = block.lines[#block.lines] .. piece
    if newline ~= "" then
      block = self:end_line(block)
    end
  end
end

---Marks whatever is still running as cut off.
function Conversation:settle()
  self:end_thought()
  for _, tool in pairs(self.tools) do
    tool.cut_off = true
    self:touch(tool)
  end
  self.tools, self.answer = {}, nil
end

---@param matches fun(message: {job: string, prompt: string}): boolean
function Conversation:unqueue(matches)
  for i, message in ipairs(self.queued) do
    if matches(message) then
      table.remove(self.queued, i)
      return
    end
  end
end

---@param id string a proposal's
---@param block table
function Conversation:add_card(id, block)
  local earlier = self.cards[id]
  if earlier then
    earlier.revised, earlier.hidden = true, earlier == self.turn_card
    self:touch(earlier)
    -- Of a proposal's earlier cards, only the last that is shown points to this one.
    block.pointer = earlier.pointer
    if not earlier.hidden then
      if block.pointer then
        block.pointer.title_only = true
        self:touch(block.pointer)
      end
      block.pointer = earlier
    end
  end
  block.decisions = block.decisions or {}
  self.cards[id] = self:add("card", block)
end

---@type table<string, fun(self: pillion.Conversation, event: table)>
local on = {}

function on.turnStarted(self, event)
  self:settle()
  self:unqueue(function(message)
    return message.job == event.job
  end)
  self.turns[event.turn] = self:add("message", { event = event, usage_before = self.usage })
  self.model, self.ending, self.todos, self.turn_card = event.model or self.model, nil, nil, nil
end

function on.queued(self, event)
  table.insert(self.queued, { job = event.job, prompt = event.prompt })
end

function on.steered(self, event)
  self:unqueue(function(message)
    return message.prompt == event.prompt
  end)
  self:add("message", { event = event })
end

function on.text(self, event)
  self:write(event.text)
end

function on.retracted(self, event)
  local answer = self.answer
  if answer and vim.endswith(answer.text, event.text) then
    self:drop_from(answer.first)
    self.answer = nil
    self:write(answer.text:sub(1, #answer.text - #event.text))
  else
    self:add("warning", { text = "The reply broke off, and starts again." })
  end
end

function on.reasoning(self, event)
  local block = self.blocks[#self.blocks]
  if not block or not block.thinking then
    block = self:add("reasoning", { text = "", thinking = true })
  end
  block.text = block.text .. event.text
  self:touch(block)
end

function on.toolStarted(self, event)
  self.tools[event.id] = self:add("tool", { started = event, since = vim.uv.now(), output = "" })
end

function on.toolOutput(self, event)
  local tool = self.tools[event.id]
  if tool then
    tool.output = (tool.output .. event.text):sub(-LIVE_OUTPUT_BYTES)
    self:touch(tool)
  end
end

function on.toolEnded(self, event)
  local tool = self.tools[event.id] or self:add("tool", { started = event })
  tool.ended, tool.output, self.tools[event.id] = event, nil, nil
  self:touch(tool)
end

function on.todos(self, event)
  self.todos = self.todos or self:add("todos", {})
  self.todos.items = words.list(event.items)
  self:touch(self.todos)
end

function on.usage(self, event)
  if not event.rewound then
    self.model, self.usage = event.model, event
  end
  self.cost = self.cost and event.usage.cost and self.cost + event.usage.cost
end

function on.proposed(self, event)
  self:add_card(event.proposal, { event = event })
  self.turn_card = self.cards[event.proposal]
end

function on.decided(self, event)
  local card = self.cards[event.proposal]
  if card then
    for _, number in ipairs(words.list(event.hunks)) do
      card.decisions[number] = event.action
    end
    self:touch(card)
  end
end

function on.warning(self, event)
  self:add("warning", { text = event.text })
end

function on.turnEnded(self, event)
  self:settle()
  self.ending = event
  -- Checks and repairs may have followed the proposal, which is what the user acts on next.
  local card = self.turn_card
  if card and card.index < #self.blocks and not card.revised then
    self:add_card(card.event.proposal, { event = card.event, decisions = card.decisions })
  end
  self.turn_card = nil
  if event["end"] ~= "done" or event.error then
    self:add("ending", { event = event })
  end
end

function on.rewound(self, event)
  local first = self.turns[event.turn]
  if not first then
    return
  end
  self:drop_from(first.index)
  self.rewinds = self.rewinds + 1
  self.turns = vim.list_slice(self.turns, 1, event.turn - 1)
  self.usage, self.ending, self.todos, self.answer = first.usage_before, nil, nil, nil
  for id, card in pairs(self.cards) do
    self.cards[id] = card.index < first.index and card or nil
  end
end

function on.answered(self, event)
  local tool = self.tools[event.call]
  if tool and tool.started.subject == event.detail then
    tool.answer = event
    self:touch(tool)
  else
    self:add("answered", { event = event })
  end
end

for _, kind in ipairs({ "checked", "found" }) do
  on[kind] = function(self, event)
    self:add(kind, { event = event })
  end
end

---Takes the next event. One of a type that is not known here is passed over.
---@param event table
function Conversation:apply(event)
  self.seq = math.max(self.seq, event.seq)
  if event.type ~= "queued" and event.type ~= "debug" then
    self.status = event.type == "status" and event.text or nil
  end
  if on[event.type] then
    on[event.type](self, event)
  end
end

return Conversation
