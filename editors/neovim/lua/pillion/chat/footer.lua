-- The end of the transcript: what is going on now, and what can be done next.
local keys = require("pillion.keys")
local render = require("pillion.chat.render")

local M = {}

---@class pillion.Footer
---@field conversation pillion.Conversation
---@field job? table the conversation's oldest running job
---@field seconds integer how long that has run
---@field trouble? string an error that is no part of a turn
---@field notice? string a passing message
---@field actions pillion.Action[]
---@field covered integer how many lines a question's window hides

---@param lines pillion.Line[]
local function add_welcome(lines)
  table.insert(lines, { { "A new conversation", "PillionTitle" } })
  render.indented(lines, "Edits come as hunks for you to review.\n", "PillionDim")
  for _, tip in ipairs({
    { "@", "a file, a folder, diff or a URL" },
    { "/", "commands; /help has the keys" },
    { keys.hint("add"), "adds the selection" },
    { keys.hint("sessions"), "past conversations" },
  }) do
    table.insert(lines, { { ("  %-5s "):format(tip[1]), "PillionLabel" }, { tip[2], "PillionDim" } })
  end
end

---@param footer pillion.Footer
---@return pillion.Line
local function progress(footer)
  local job = footer.job
  local doing = footer.conversation.status or (job.kind == "ask" or job.kind == "refine") and "Working" or job.title
  if job.state == "waiting" then
    doing = footer.covered == 0 and job.progress ~= "" and "Waiting: " .. job.progress or "Waiting for you"
  end
  return {
    { "● " .. render.one_line(doing), job.state == "waiting" and "PillionWarning" or "PillionLabel" },
    { (" · %ds · Esc stops"):format(footer.seconds), "PillionDim" },
  }
end

---@param footer pillion.Footer
---@return pillion.Drawing
function M.draw(footer)
  local conversation, lines = footer.conversation, { "" }
  if #conversation.blocks == 0 and not footer.job and not footer.trouble then
    add_welcome(lines)
    table.insert(lines, "")
  end
  if footer.trouble then
    render.indented(lines, footer.trouble, "PillionBad", "✗ ")
  end
  for _, message in ipairs(conversation.queued) do
    table.insert(lines, { { "» " .. render.one_line(message.prompt) }, { " · joins the next round", "PillionDim" } })
  end
  if footer.job then
    table.insert(lines, progress(footer))
  elseif #footer.actions > 0 then
    render.add_buttons(lines, footer.actions)
    table.insert(lines, { { ("  %s picks one"):format(keys.hint("menu")), "PillionDim" } })
  end
  local pending = #require("pillion.state").pending()
  if pending > 0 and footer.covered == 0 then
    local hint = "  %s to review · %s next · %s accept all"
    local count = require("pillion.words").count(pending, "hunk")
    table.insert(lines, { { hint:format(count, keys.hint("next"), keys.hint("accept all")), "PillionDim" } })
  end
  if footer.notice and not footer.trouble then
    render.indented(lines, footer.notice, "PillionDim")
  end
  for _ = 1, footer.covered do
    table.insert(lines, "")
  end
  return { lines = lines }
end

return M
