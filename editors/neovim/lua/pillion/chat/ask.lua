-- What the user can tell a conversation to do.
local chat = require("pillion.chat")
local client = require("pillion.client")
local composer = require("pillion.chat.composer")
local context = require("pillion.chat.context")
local history = require("pillion.chat.history")
local notifications = require("pillion.chat.notifications")
local panel = require("pillion.chat.panel")
local ui = require("pillion.ui")

local M = {}

---@param argument table of pillion.ask
---@return table argument with who is to answer
function M.with_choices(argument)
  local answerer = chat.answerer or {}
  return vim.tbl_extend("keep", argument, { model = answerer.model, agent = answerer.agent, role = chat.role })
end

---@param turn? pillion.Block
---@return boolean
local function is_last(turn)
  local last = chat.conversation.turns[#chat.conversation.turns]
  return turn ~= nil and last ~= nil and turn.event.time == last.event.time
end

---Sends a message to the current conversation, which steers a turn that is running.
---A message that cannot be sent goes back into the prompt, with its attachments.
---@param text string
---@param more? table fields of pillion.ask; a session of false leaves it to the server
---@param place? pillion.Place
function M.send(text, more, place)
  local replaces = not place and composer.replaces or nil
  composer.replaces = nil
  local function put_back_text()
    composer.replaces = is_last(replaces) and replaces or nil
    composer.put_back(text)
  end
  history.show()
  local needs_last_turn = replaces or more and more.retry
  local with_conversation = needs_last_turn and history.unless_gone_on or history.with_conversation
  with_conversation(function(conversation)
    local fields, put_back = context.take(place)
    vim.list_extend(fields.attach, require("pillion.completion").awkward_names(text))
    fields.prompt, fields.session = text, conversation.session
    fields.retry, fields.seen = is_last(replaces) or nil, history.last_turn(conversation)
    fields = vim.tbl_extend("force", fields, more or {})
    fields.session = fields.session or nil
    chat.follow()
    client.run("ask", M.with_choices(fields), function(job)
      if not job or job.state ~= "done" and not notifications.has_begun(job) then
        put_back()
        put_back_text()
      end
    end)
  end, put_back_text)
end

---Runs search, fetch or see. The result joins the current conversation.
---@param command string
---@param argument table
---@param failed? fun()
function M.look_up(command, argument, failed)
  history.show()
  history.with_conversation(function(conversation)
    chat.follow()
    client.run(command, vim.tbl_extend("keep", argument, { session = conversation.session }), function(job)
      if failed and not (job and job.state == "done") then
        failed()
      end
    end)
  end, failed)
end

---Stops the running turn, or else gives up editing the last message.
function M.stop()
  if composer.replaces and not chat.running_job() then
    composer.replaces = nil
    return composer.draw()
  end
  -- Only the server knows of a turn that has just been sent. With none, Esc is no mistake.
  history.with_conversation(function(conversation)
    client.execute("cancel", { session = conversation.session }, nil, function() end)
  end)
end

---Calls back with the current conversation, if it has turns and none is running.
---@param use fun(conversation: pillion.Conversation)
local function with_turns(use)
  history.show()
  history.unless_gone_on(function(conversation)
    if chat.running_job() then
      ui.say(("a turn is running; %s stops it"):format(require("pillion.keys").hint("cancel")))
    elseif #conversation.turns == 0 then
      ui.say("nothing has been asked in this conversation")
    else
      chat.follow()
      use(conversation)
    end
  end)
end

function M.retry()
  with_turns(function(conversation)
    local seen = history.last_turn(conversation)
    client.execute("ask", M.with_choices({ session = conversation.session, retry = true, seen = seen }))
  end)
end

---@param action string a ready-made prompt that follows the last turn
local function follow_up(action)
  with_turns(function(conversation)
    local seen = history.last_turn(conversation)
    client.execute("ask", M.with_choices({ session = conversation.session, action = action, seen = seen }))
  end)
end

function M.go_on()
  follow_up("continue")
end

---@param title string
---@param action string as follow_up takes it
---@return pillion.Action
function M.preset(title, action)
  return {
    title = title,
    run = function()
      follow_up(action)
    end,
  }
end

---Puts the last message in the prompt. Sending it takes that turn back first.
function M.edit_last()
  local from = vim.api.nvim_get_current_win()
  with_turns(function(conversation)
    composer.replaces = conversation.turns[#conversation.turns]
    composer.put_back(composer.replaces.event.prompt)
    if vim.api.nvim_get_current_win() == from then
      panel.focus_prompt()
    end
  end)
end

---Takes back a turn and all after it, and puts its message in the prompt.
---@param number? integer without one the user picks
function M.rewind(number)
  with_turns(function(conversation)
    local seen = history.last_turn(conversation)
    local function rewind(turn)
      client.run("rewind", { session = conversation.session, turn = turn.event.turn, seen = seen }, function(job)
        if job and job.state == "done" then
          composer.put_back(turn.event.prompt)
        end
      end)
    end
    if not number then
      return ui.select(
        vim.iter(conversation.turns):rev():totable(),
        "Take back which turn, and all after it?",
        function(turn)
          return ("turn %d: %s"):format(turn.event.turn, turn.event.prompt)
        end,
        rewind
      )
    end
    if not conversation.turns[number] then
      return ui.say(("the turns are 1 to %d"):format(#conversation.turns))
    end
    rewind(conversation.turns[number])
  end)
end

return M
